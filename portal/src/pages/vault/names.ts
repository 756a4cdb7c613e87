// What entries are called.

import type { Api } from "../../styx/api";
import { formatWord } from "../../ui/format";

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

export function fileName({ type, sequence }: Api["VaultEntry"], golem: string): string {
  const extension = type === "file" || type === "dream_journal" ? "bin" : "jsonl";
  return `${golem}-${type}-${sequence}.${extension}`.replace(/[^\w.-]/g, "-");
}
