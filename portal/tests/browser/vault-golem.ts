// Having a real golem fill the Vault.

import { writeFileSync } from "node:fs";

import type { Styx } from "../support/styx";

/** Lines that are text are taken as they are, so that a number can have more digits than a double. */
export function importing(styx: Styx, name: string, lines: (object | string)[]) {
  const text = lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\n");
  writeFileSync(styx.path("import.jsonl"), text);
  return styx.golem(name, "import", "import.jsonl");
}

/** Gives the entry of that type that a backup uploads. */
export async function backUp(styx: Styx, name: string, type = "grimoire_bundle") {
  return (await styx.golem(name, "backup")).uploaded.find((entry: any) => entry.type === type);
}

export async function put(styx: Styx, name: string, content: string | Buffer) {
  writeFileSync(styx.path("upload"), content);
  return (await styx.golem(name, "vault", "put", "upload")).uploaded[0];
}

/** The newest entry of that golem and type. */
export async function newest(styx: Styx, name: string, type: string) {
  const { items } = await styx.golem(name, "vault", "list", "--golem", name);
  return items.find((entry: any) => entry.type === type);
}
