// What entries are called.

import type { Api } from "styx-client/internal/api";

import { formatWord } from "../ui/format";

const TYPES: Partial<Record<string, string>> = {
  grimoire_bundle: "Bundle",
  grimoire_delta: "Delta",
  death_testament: "Testament",
};

export function typeName(type: Api["ObjectType"]): string {
  return TYPES[type] ?? formatWord(type);
}

/** Such as "Bundle 3": the third that its golem sealed. */
export function entryName({ type, sequence }: Api["VaultEntry"]): string {
  return `${typeName(type)} ${sequence}`;
}

/** Enough to tell text from other bytes. */
const SAMPLE_BYTES = 4 << 10;

/** A file's own name is not stored. */
export async function fileName(
  { type, sequence }: Api["VaultEntry"],
  golem: string,
  content: Blob,
): Promise<string> {
  const sample = new TextDecoder().decode(await content.slice(0, SAMPLE_BYTES).arrayBuffer(), {
    stream: true,
  });
  const isText = !sample.includes("\0") && !sample.includes("\ufffd");
  const extension = type !== "file" ? "jsonl" : isText ? "txt" : "bin";
  return `${golem}-${type}-${sequence}.${extension}`.replace(/[^\w.-]/g, "-");
}
