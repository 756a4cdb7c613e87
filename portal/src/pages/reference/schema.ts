// JSON Schema, as far as a reader needs it.

export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: unknown[];
  default?: unknown;
  pattern?: string;
  minimum?: number;
  maximum?: number;
  required?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema | boolean;
  oneOf?: Schema[];
  anyOf?: Schema[];
  allOf?: Schema[];
}

/** The document's named schemas. */
export type Schemas = Record<string, Schema>;

/** A schema whose top level has no reference, `allOf` or null left in it. */
export interface Shape extends Omit<Schema, "$ref" | "type" | "allOf" | "anyOf"> {
  name?: string;
  type?: string;
  nullable?: boolean;
}

function merge(under: Shape, over: Shape): Shape {
  return {
    ...under,
    ...over,
    properties: { ...under.properties, ...over.properties },
    required: [...(under.required ?? []), ...(over.required ?? [])],
  };
}

/** `within` names the schemas being resolved, so that one which includes itself ends. */
export function resolve(schema: Schema, schemas: Schemas, within: string[] = []): Shape {
  const { $ref, type, allOf = [], oneOf, anyOf, ...own } = schema;
  let shape: Shape = {};
  if ($ref) {
    const name = $ref.slice($ref.lastIndexOf("/") + 1);
    const target = within.includes(name) ? undefined : schemas[name];
    shape = { ...(target && resolve(target, schemas, [...within, name])), name };
  }
  for (const part of allOf) shape = { ...merge(shape, resolve(part, schemas, within)), name: shape.name };

  const choices = oneOf ?? anyOf ?? [];
  const [only, ...others] = choices.filter((choice) => choice.type !== "null");
  if (only)
    shape = merge(shape, others.length > 0 ? { oneOf: [only, ...others] } : resolve(only, schemas, within));

  const types = [type ?? []].flat();
  const real = types.filter((one) => one !== "null").join(" or ");
  const nullable = types.includes("null") || choices.some((choice) => choice.type === "null");
  return merge(shape, { ...own, ...(real && { type: real }), ...(nullable && { nullable }) });
}

/** What an array or a map holds. */
function memberOf({ items, additionalProperties }: Shape): Schema | undefined {
  return [items, additionalProperties].find((member) => typeof member === "object");
}

/** Arrays and maps of one another are followed this far, since one may hold itself. */
const MAX_NESTING = 4;

/** Such as `array of Payout` or `Usdc (string) or null`. */
export function typeName(shape: Shape, schemas: Schemas, depth = 0): string {
  const { name, type, format, nullable, oneOf } = shape;
  const member = depth < MAX_NESTING && memberOf(shape);
  let text = format ? `${type ?? "any"}, ${format}` : (type ?? (oneOf ? "one of several" : "any"));
  if (member)
    text = `${type === "array" ? "array" : "map"} of ${typeName(resolve(member, schemas), schemas, depth + 1)}`;
  if (name) text = type && text !== "object" ? `${name} (${text})` : name;
  return nullable ? `${text} or null` : text;
}

/** The shape whose fields or choices are shown for this one: itself, or what it holds. `null` if there are none. */
export function innerOf(shape: Shape, schemas: Schemas, depth = 0): Shape | null {
  if (shape.oneOf || Object.keys(shape.properties ?? {}).length > 0) return shape;
  const member = depth < MAX_NESTING && memberOf(shape);
  return member ? innerOf(resolve(member, schemas), schemas, depth + 1) : null;
}
