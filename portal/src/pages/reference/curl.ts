// An example of a call. What the caller must fill in is in capitals, or in angle brackets.

import type { Operation } from "./operations";
import { resolve, type Schema, type Schemas } from "./schema";

/** A value with the required fields alone. */
export function exampleOf(schema: Schema, schemas: Schemas, field = "value", within: Schema[] = []): unknown {
  if (within.includes(schema)) return null;
  const shape = resolve(schema, schemas);
  const inner = (part: Schema, name = field) => exampleOf(part, schemas, name, [...within, schema]);
  if (shape.enum) return shape.enum[0];
  if (shape.oneOf?.[0]) return inner(shape.oneOf[0]);
  switch (shape.type) {
    case "string":
      return `<${field}>`;
    case "integer":
    case "number":
      return shape.minimum ?? 0;
    case "boolean":
      return true;
    case "array":
      return typeof shape.items === "object" ? [inner(shape.items)] : [];
    default:
      return Object.fromEntries(
        (shape.required ?? []).map((name) => [name, inner(shape.properties?.[name] ?? {}, name)]),
      );
  }
}

function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

export function curlOf(operation: Operation, server: string, schemas: Schemas): string {
  const { method, path, session, parameters = [], requestBody } = operation;
  const needed = (place: string) =>
    parameters.filter((one) => one.required && one.in === place).map(({ name }) => name);
  const query = needed("query")
    .map((name) => `${name}=${name.toUpperCase()}`)
    .join("&");
  const url =
    server + path.replace(/\{(\w+)\}/g, (_, name: string) => name.toUpperCase()) + (query && `?${query}`);
  const lines = [`curl ${method === "GET" ? "" : `-X ${method} `}${quote(url)}`];
  if (session !== "none") lines.push('-H "Authorization: Bearer $STYX_TOKEN"');
  lines.push(...needed("header").map((name) => `-H ${quote(`${name}: <value>`)}`));
  const [type, media] = Object.entries(requestBody?.content ?? {})[0] ?? [];
  if (type) {
    const json = () => JSON.stringify(exampleOf(media?.schema ?? {}, schemas), null, 2);
    lines.push(
      `-H ${quote(`Content-Type: ${type}`)}`,
      type.endsWith("json") ? `-d ${quote(json())}` : "--data-binary @FILE",
    );
  }
  return lines.join(" \\\n  ");
}
