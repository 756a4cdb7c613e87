// An entry as it is held, and how two copies of it merge.

import { parseExact } from "./exact";
import { gistOf, type Gist } from "./gist";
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
  gist: Gist;
  line: string;
}

export function hold(record: EntryRecord, line: string): Held {
  const [{ id, held_since, fields }, gist] = [record, gistOf(record)];
  const folded = fold([fields.content, fields.domain ?? "", ...(fields.tags ?? [])].join("\n"));
  return {
    type: "entry",
    id,
    kind: fields.kind ?? "insight",
    heldSince: held_since ?? null,
    folded,
    gist,
    line,
  };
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
  const line = JSON.stringify(merged);
  return hold(JSON.parse(line) as EntryRecord, line);
}
