// Finding and fetching an owner's Vault entries.

import type { Api } from "./api.js";
import { hasCode, StyxError } from "./errors.js";
import { body } from "./http.js";
import type { Source } from "./sealed/open.js";
import { damaged } from "./sealed/refusals.js";
import type { Session } from "./session.js";

type VaultEntry = Api["VaultEntry"];

const MAX_PAGE = 200;

export async function fetchEntry(session: Session, id: string, signal?: AbortSignal): Promise<VaultEntry> {
  const entry = await body(session.http.GET("/v1/styx/entries/{id}", { params: { path: { id } }, signal }));
  if (entry.id !== id) throw new StyxError("untrusted", `Styx gave entry ${entry.id} for ${id}.`);
  return entry;
}

/** Newest first. A page is fetched when the one before is used up. */
export async function* entriesOf(
  session: Session,
  { limit = MAX_PAGE, ...filter }: { golem?: string; type?: Api["ObjectType"]; limit?: number },
  signal?: AbortSignal,
): AsyncGenerator<VaultEntry> {
  let cursor: string | undefined;
  do {
    const params = { query: { ...filter, limit, cursor } };
    const page: Api["VaultPage"] = await body(session.http.GET("/v1/styx/entries", { params, signal }));
    if (filter.golem && page.items.some((entry) => entry.golem !== filter.golem)) {
      throw new StyxError("untrusted", "Styx listed an entry of another golem than was asked for.");
    }
    yield* page.items;
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
}

/** The newest that is not known to be damaged: the one that the server renews. */
export async function newestBundle(session: Session, golem: string): Promise<VaultEntry | null> {
  for await (const bundle of entriesOf(session, { golem, type: "grimoire_bundle", limit: 5 })) {
    if (!bundle.damaged) return bundle;
  }
  return null;
}

/** The newest of a golem's entries, or of those of one type. */
export async function newestEntry(
  session: Session,
  filter: { golem: string; type?: Api["ObjectType"] },
  signal: AbortSignal,
): Promise<VaultEntry | null> {
  for await (const entry of entriesOf(session, { ...filter, limit: 1 }, signal)) return entry;
  return null;
}

export interface Backup {
  bundle: VaultEntry;
  /** Oldest first. */
  deltas: VaultEntry[];
  /** The newest, if it came after the bundle. */
  state: VaultEntry | null;
}

/** A golem's newest sound bundle, and what it has stored since. */
export async function newestBackup(
  session: Session,
  golem: string,
  signal: AbortSignal,
): Promise<Backup | null> {
  const later: VaultEntry[] = [];
  for await (const entry of entriesOf(session, { golem }, signal)) {
    if (entry.type === "grimoire_bundle" && !entry.damaged) {
      const deltas = later.filter(({ type }) => type === "grimoire_delta").reverse();
      const state = later.find(({ type, expired }) => type === "golem_state" && !expired) ?? null;
      return { bundle: entry, deltas, state };
    }
    later.push(entry);
  }
  return null;
}

/** Those between a bundle and the next sound one, oldest first. */
export async function deltasAfter(
  session: Session,
  bundle: VaultEntry,
  signal: AbortSignal,
): Promise<VaultEntry[]> {
  let deltas: VaultEntry[] = [];
  for await (const entry of entriesOf(session, { golem: bundle.golem }, signal)) {
    if (entry.id === bundle.id) return deltas.reverse();
    if (entry.type === "grimoire_delta") deltas.push(entry);
    if (entry.type === "grimoire_bundle" && !entry.damaged) deltas = [];
  }
  return [];
}

/** Begins to download an entry's sealed bytes. */
export async function download(session: Session, id: string, signal: AbortSignal): Promise<Source> {
  const rotten = damaged("the bytes that Styx holds are missing, or are not those that were stored");
  const { response } = await session.http
    .GET("/v1/styx/entries/{id}/content", { params: { path: { id } }, parseAs: "stream", signal })
    .catch((error: unknown) => {
      throw hasCode(error, "blob_damaged") ? rotten : error;
    });
  const reader = response.body?.getReader();
  // A request's own signal is followed only for as long as the request has not been collected.
  signal.addEventListener("abort", () => void reader?.cancel().catch(() => undefined));
  return async () => {
    try {
      return (await reader?.read())?.value ?? null;
    } catch {
      signal.throwIfAborted();
      // The server cuts a large download short when it finds damage. A cut alone is no proof of any.
      if ((await fetchEntry(session, id, signal)).damaged) throw rotten;
      throw new StyxError("cut_short", "The download was cut short. Check your connection, and try again.");
    }
  };
}
