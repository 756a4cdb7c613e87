// Opening an entry to be read: a bundle along with the deltas that follow it.

import type { Api } from "../../../styx/api";
import { hasCode } from "../../../styx/errors";
import type { Session } from "../../../styx/session";
import { deltasAfter } from "../../../styx/vault";
import { entryName } from "../names";
import type { Opener } from "./opener";
import { MAX_PREVIEW_BYTES } from "./sinks";

type VaultEntry = Api["VaultEntry"];

/** More than sealing adds to content that does not compress. */
const SEALING_BYTES = 4_096;

/** Faults of one delta, which leave the others of use. */
const ITS_OWN = [
  "damaged",
  "not_sealed",
  "forged",
  "swapped",
  "unknown_author",
  "wrong_key",
  "missing_epoch",
  "unsupported",
];

export interface Followed {
  applied: number;
  /** What is missing, for a person to read. */
  gaps: string[];
}

export type Reading =
  | ({ as: "records" } & Followed)
  /** `text` is null for what is large, or is not text. */
  | { as: "file"; text: string | null };

export interface Progress {
  task: string;
  percent: number;
}

type Report = (progress: Progress) => void;

async function follow(
  session: Session,
  opener: Opener,
  bundle: VaultEntry,
  report: Report,
): Promise<Followed> {
  const [followed, known] = [{ applied: 0, gaps: [] as string[] }, new Set([bundle.id])];
  try {
    const deltas = await deltasAfter(session, bundle, opener.signal);
    for (const [at, delta] of deltas.entries()) {
      report({ task: `Applying delta ${at + 1} of ${deltas.length}`, percent: (100 * at) / deltas.length });
      const name = entryName(delta);
      try {
        const previous = await opener.open("records", delta);
        followed.applied++;
        if (previous && !known.has(previous))
          followed.gaps.push(`${name} builds on ${previous}, which is missing.`);
      } catch (error) {
        if (hasCode(error, "expired")) followed.gaps.push(`${name} has expired. Extend it to read it.`);
        else if (hasCode(error, "not_found")) followed.gaps.push(`${name} was deleted.`);
        else if (hasCode(error, ...ITS_OWN)) followed.gaps.push(`${name} cannot be used. ${error.message}`);
        else throw error;
      }
      known.add(delta.id);
    }
  } catch (error) {
    opener.signal.throwIfAborted();
    followed.gaps.push(`Later deltas were not read. ${(error as Error).message}`);
  }
  return followed;
}

export async function read(
  session: Session,
  opener: Opener,
  entry: VaultEntry,
  report: Report,
): Promise<Reading> {
  const onProgress = (bytes: number) => report({ task: "Decrypting", percent: (100 * bytes) / entry.size });
  if (entry.type === "file" && entry.size > MAX_PREVIEW_BYTES + SEALING_BYTES)
    return { as: "file", text: null };
  if (entry.type === "file" || entry.type === "dream_journal" || entry.type === "golem_state") {
    const preview = await opener.open("preview", entry, { onProgress });
    if (preview) return { as: "file", text: preview.text };
  } else {
    await opener.open("records", entry, { onProgress });
  }
  if (entry.type !== "grimoire_bundle") return { as: "records", applied: 0, gaps: [] };
  return { as: "records", ...(await follow(session, opener, entry, report)) };
}
