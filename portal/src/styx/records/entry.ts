// An entry as it is held, and how two copies of it merge.

import { parseExact } from "./exact";
import { fold } from "./search";
import type { EntryRecord, Fields, Kind } from "./types";

/** Its line is parsed again when it is shown. That takes less memory, and loses no digit. */
export interface Held {
  type: "entry";
  id: string;
  kind: Kind;
  heldSince: number | null;
  /** What a search looks in. */
  folded: string;
  line: string;
}

export function hold({ id, held_since, fields }: EntryRecord, line: string): Held {
  const folded = fold([fields.content, fields.domain ?? "", ...(fields.tags ?? [])].join("\n"));
  return { type: "entry", id, kind: fields.kind ?? "insight", heldSince: held_since ?? null, folded, line };
}

function membersOf<T>(object: Record<string, T> | null | undefined): Map<string, T> {
  return new Map(Object.entries(object ?? {}));
}

/** Each field comes from the copy that edited it last, or else from the copy that was created first. */
export function merge(ours: Held, theirs: Held): Held {
  if (ours.line === theirs.line) return ours;
  const [a, b] = [parseExact(ours.line), parseExact(theirs.line)] as [EntryRecord, EntryRecord];
  const [first, second] = b.stamp < a.stamp ? [b, a] : [a, b];
  const [fields, stamps, later] = [
    membersOf(first.fields),
    membersOf(first.stamps),
    membersOf(second.fields),
  ];
  for (const [name, stamp] of membersOf(second.stamps)) {
    if (stamp <= (stamps.get(name) ?? "")) continue;
    stamps.set(name, stamp);
    if (later.has(name)) fields.set(name, later.get(name));
    else fields.delete(name);
  }
  const merged: EntryRecord = {
    ...first,
    held_since: ours.heldSince,
    fields: Object.fromEntries(fields) as Fields,
    stamps: Object.fromEntries(stamps),
  };
  return hold(merged, JSON.stringify(merged));
}
