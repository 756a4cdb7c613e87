// The operations of an OpenAPI document.

import type { Schema, Schemas } from "./schema";

export type Content = Record<string, { schema?: Schema }>;
type Security = Record<string, unknown>[];

export interface Parameter {
  name: string;
  in: string;
  description?: string;
  required?: boolean;
  schema?: Schema;
}

export interface Reply {
  description?: string;
  headers?: Record<string, { description?: string; schema?: Schema }>;
  content?: Content;
}

interface Described {
  tags?: string[];
  summary?: string;
  description?: string;
  security?: Security;
  parameters?: Parameter[];
  requestBody?: { description?: string; content: Content };
  responses?: Record<string, Reply>;
}

export interface OpenApi {
  info: { version: string; description?: string };
  security?: Security;
  paths: Record<string, Record<string, Described>>;
  components?: { schemas?: Schemas };
}

export interface Operation extends Described {
  method: string;
  path: string;
  tag: string;
  session: "needed" | "optional" | "none";
  /** Such as "owner only". The document has this only in brackets, after a summary. */
  role: string | undefined;
  priced: boolean;
}

const METHODS = ["get", "head", "post", "put", "patch", "delete"];

function sessionOf(security: Security): Operation["session"] {
  const anonymous = security.filter((way) => Object.keys(way).length === 0).length;
  if (anonymous === security.length) return "none";
  return anonymous > 0 ? "optional" : "needed";
}

export function operationsOf({ paths, security = [] }: OpenApi): Operation[] {
  return Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item)
      .filter(([method]) => METHODS.includes(method))
      .map(([method, described]) => ({
        ...described,
        method: method.toUpperCase(),
        path,
        tag: described.tags?.[0] ?? "other",
        session: sessionOf(described.security ?? security),
        role: /\(([^();]+ only)[^()]*\)$/.exec(described.summary ?? "")?.[1],
        priced: "402" in (described.responses ?? {}),
      })),
  );
}

/** Those that have every word of `search`, by tag. */
export function byTag(operations: Operation[], search: string): [string, Operation[]][] {
  const words = search.toLowerCase().split(/\s+/);
  const found = operations.filter(({ method, path, tag, summary, description, parameters = [] }) => {
    const text = [method, path, tag, summary, description, ...parameters.map(({ name }) => name)]
      .join(" ")
      .toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const tags = [...new Set(found.map(({ tag }) => tag))].sort();
  return tags.map((name) => [name, found.filter(({ tag }) => tag === name)]);
}
