// Reading what an object can do without. A part that has the wrong shape is left out, and the rest is kept.

/** Gives `null` for a value that does not fit. */
export type Reader<T> = (value: unknown) => T | null;
export type Read<R extends Reader<unknown>> = NonNullable<ReturnType<R>>;

export interface Listed<T> {
  items: T[];
  isPartial: boolean;
}

type Shape = Record<string, Reader<unknown>>;
type Members<Needed extends Shape, Others extends Shape> = { [Name in keyof Needed]: Read<Needed[Name]> } & {
  [Name in keyof Others]: ReturnType<Others[Name]>;
};

/** Of any one text. A card can show no more, and a list may have hundreds. */
const MAX_CHARACTERS = 2_000;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

export function within(least: number, most: number): Reader<number> {
  return (value) => (typeof value === "number" ? Math.min(Math.max(value, least), most) : null);
}

export const number = within(-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
export const share = within(0, 1);
export const count: Reader<number> = (value) =>
  Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : null;
export const flag: Reader<boolean> = (value) => (typeof value === "boolean" ? value : null);
export const text: Reader<string> = (value) =>
  typeof value === "string" ? cut(value, MAX_CHARACTERS) : null;

/** In Unix milliseconds. */
export const time: Reader<number> = (value) => {
  const parsed = typeof value === "string" ? Date.parse(value) : NaN;
  return Number.isNaN(parsed) ? null : parsed;
};

export function matching(pattern: RegExp): Reader<string> {
  return (value) => (typeof value === "string" && pattern.test(value) ? value : null);
}

export const id = matching(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i);
export const word = matching(/^[a-z_]{1,40}$/i);
export const name = matching(/^[A-Za-z0-9][\w.-]{0,39}$/);
/** Of USDC, in millionths. */
export const amount = matching(/^\d{1,20}$/);

export function oneOf<T extends string>(words: readonly T[]): Reader<T> {
  return (value) => words.find((one) => one === value) ?? null;
}

export function or<T>(read: Reader<T>, fallback: T): (value: unknown) => T {
  return (value) => read(value) ?? fallback;
}

/** Of the last `most` items, those that fit. */
export function listOf<T>(read: Reader<T>, most: number): (value: unknown) => T[] {
  return (value) => (Array.isArray(value) ? value.slice(-most).flatMap((item) => read(item) ?? []) : []);
}

/** The same, and whether any was left out for its shape. A list that is absent lacks nothing. */
export function listed<T>(read: Reader<T>, most: number): (value: unknown) => Listed<T> {
  return (value) => {
    const items = listOf(read, most)(value);
    return {
      items,
      isPartial: Array.isArray(value) ? items.length < Math.min(value.length, most) : value != null,
    };
  };
}

/** An object that fits only if it has all of `needed`. */
export function shaped<Needed extends Shape, Others extends Shape>(
  needed: Needed,
  others: Others,
): Reader<Members<Needed, Others>> {
  const readers = Object.entries({ ...needed, ...others });
  return (value) => {
    if (!isObject(value)) return null;
    const members: Record<string, unknown> = {};
    for (const [member, read] of readers) {
      members[member] = read(value[member]);
      if (members[member] === null && member in needed) return null;
    }
    return members as Members<Needed, Others>;
  };
}
