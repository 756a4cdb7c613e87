// JSON whose numbers keep their digits, where the engine gives a reviver the source text. A 256-bit amount in
// `metadata` does not fit a double.

const { rawJSON, isRawJSON } = JSON as {
  rawJSON?: (text: string) => unknown;
  isRawJSON?: (value: unknown) => value is { rawJSON: string };
};

/** Its numbers are good only for `JSON.stringify` and `flatten`. It is several times slower than `JSON.parse`. */
export function parseExact(text: string): unknown {
  return JSON.parse(text, (_, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && rawJSON && context?.source ? rawJSON(context.source) : value,
  );
}

/** Each plain value within `value`, as text, after the names that lead to it. */
export function flatten(value: unknown, path: string[] = []): [string[], string][] {
  if (value == null) return [];
  if (typeof value === "string") return [[path, value]];
  if (typeof value !== "object" || isRawJSON?.(value)) return [[path, JSON.stringify(value)]];
  if (Array.isArray(value)) {
    const items = value.map((item: unknown) => (typeof item === "string" ? item : JSON.stringify(item)));
    return [[path, items.join(", ")]];
  }
  return Object.entries(value).flatMap(([name, inner]) => flatten(inner, [...path, name]));
}
