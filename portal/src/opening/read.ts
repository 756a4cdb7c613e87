// Opening an entry to be read: a bundle along with the deltas that follow it.

import type { Api } from "styx-client/internal/api";
import type { Session } from "styx-client/internal/session";
import { deltasAfter } from "styx-client/internal/vault";

import type { Opener } from "./opener";
import { decrypting, Sequel, type Report } from "./sequel";
import { MAX_PREVIEW_BYTES } from "./sinks";

/** More than sealing adds to content that does not compress. */
const SEALING_BYTES = 4_096;

export interface Followed {
  applied: number;
  /** What is missing, for a person to read. */
  gaps: string[];
}

export type Reading =
  | ({ as: "records" } & Followed)
  /** `text` is null for what is large, or is not text. */
  | { as: "file"; text: string | null };

async function follow(session: Session, sequel: Sequel, report: Report): Promise<Followed> {
  const unread: string[] = [];
  try {
    await sequel.apply(await deltasAfter(session, sequel.bundle, sequel.opener.signal), report);
  } catch (error) {
    sequel.opener.signal.throwIfAborted();
    unread.push(`Later deltas were not read. ${(error as Error).message}`);
  }
  return { applied: sequel.applied.length, gaps: [...sequel.gaps, ...unread] };
}

export async function read(
  session: Session,
  opener: Opener,
  entry: Api["VaultEntry"],
  report: Report,
): Promise<Reading> {
  if (entry.type === "file") {
    const isLarge = entry.size > MAX_PREVIEW_BYTES + SEALING_BYTES;
    return {
      as: "file",
      text: isLarge ? null : await opener.open("preview", entry, decrypting(entry, report)),
    };
  }
  await opener.open("records", entry, decrypting(entry, report));
  if (entry.type !== "grimoire_bundle") return { as: "records", applied: 0, gaps: [] };
  return { as: "records", ...(await follow(session, new Sequel(opener, entry), report)) };
}
