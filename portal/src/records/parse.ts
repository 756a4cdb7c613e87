// Reading one line. Its author may be a stolen golem, so no member is used before its shape is checked.

import { damaged, unsupported } from "styx-client/internal/sealed/refusals";

import * as read from "./lenient";
import { isObject } from "./lenient";
import { KINDS, type GrimoireRecord, type Manifest } from "./types";

const FORMAT = 1;
/** Above the 64 levels of `metadata` and those around it, and far below what overflows a stack. */
const MAX_DEPTH = 128;

type Check = (value: unknown) => boolean;
type Shape = Record<string, Check>;

function misfit(value: Record<string, unknown>, shape: Shape): string | undefined {
  for (const name in shape) if (!shape[name]?.(value[name])) return name;
  return undefined;
}

function isShallow(value: unknown, levels = MAX_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return true;
  return levels > 0 && Object.values(value).every((inner) => isShallow(inner, levels - 1));
}

const fits = (reader: read.Reader<unknown>) => (value: unknown) => reader(value) !== null;
const matching = (pattern: RegExp) => fits(read.matching(pattern));
const oneOf = (words: readonly unknown[]) => (value: unknown) => words.includes(value);
const maybe = (check: Check) => (value: unknown) => value == null || check(value);
const listOf = (check: Check) => (value: unknown) => Array.isArray(value) && value.every(check);
const shaped = (shape: Shape) => (value: unknown) => isObject(value) && !misfit(value, shape);

const text: Check = (value) => typeof value === "string";
const flag: Check = (value) => typeof value === "boolean";
const number: Check = Number.isFinite;
const count: Check = (value) => Number.isInteger(value) && (value as number) >= 0;
const id = fits(read.id);
const address = matching(/^0x[0-9a-f]{40}$/i);
const stamp = matching(/^[0-9a-f]{16}-[0-9a-f]{16}-[0-9a-f]{12}$/);
const time = matching(/^\d{4}-\d\d-\d\d[\w :.+-]{0,40}$/);
const word = fits(read.word);
const emotion = shaped({ pleasure: number, arousal: number, dominance: number });

const ANCESTOR = {
  golem: address,
  name: fits(read.name),
  generation: count,
  born_at: time,
};
const MANIFEST = { format: count, records: count, lineage: listOf(shaped(ANCESTOR)) };

const FIELDS = {
  content: text,
  kind: maybe(oneOf(KINDS)),
  domain: maybe(text),
  confidence: maybe(number),
  decay_class: maybe(word),
  created_at: maybe(time),
  status: maybe(word),
  local: maybe(flag),
  gated: maybe(flag),
  tags: maybe(listOf(text)),
  regimes: maybe(listOf(word)),
  sources: maybe(listOf(id)),
  emotion: maybe(emotion),
  metadata: maybe(isObject),
};

const RECORDS: Record<GrimoireRecord["type"], Shape> = {
  entry: {
    id,
    stamp,
    origin: shaped({ golem: address, source: word }),
    held_since: maybe(count),
    fields: shaped(FIELDS),
    stamps: maybe((value) => isObject(value) && Object.values(value).every(stamp)),
  },
  tombstone: { id, stamp },
  edit: { entry: id, stamp, by: address },
  validation: {
    entry: id,
    stamp,
    by: address,
    verdict: oneOf(["confirmed", "contradicted"]),
    evidence: maybe(id),
  },
  confidence: { entry: id, stamp, from: number, to: number, reason: text },
  activation: { entry: id, stamp, success: flag, pnl: maybe(number) },
  playbook: { stamp, golem: address, tick: maybe(count), text },
  testament: {
    ...ANCESTOR,
    stamp,
    died_at: time,
    cause: text,
    recommendation: maybe(text),
    learned: listOf(id),
    wrong: listOf(id),
    suspected: listOf(id),
    advice: listOf(id),
    emotional_arc: listOf((mood) => Array.isArray(mood) && time(mood[0]) && emotion(mood[1])),
    entries: count,
    spent: fits(read.amount),
  },
  life: { stamp, golem: address },
};

function objectIn(line: string): Record<string, unknown> | null {
  try {
    const value: unknown = JSON.parse(line);
    return isObject(value) && isShallow(value) ? value : null;
  } catch {
    return null;
  }
}

export function parseManifest(line: string, author: string): Manifest {
  const value = objectIn(line);
  if (typeof value?.format === "number" && value.format > FORMAT) {
    throw unsupported(`records of format ${value.format}`);
  }
  if (value?.type !== "manifest" || misfit(value, MANIFEST))
    throw damaged("it does not begin with a manifest");
  const manifest = value as unknown as Manifest;
  if (manifest.lineage.at(-1)?.golem !== author) throw damaged("its manifest names another golem");
  return manifest;
}

/** `null` for a type that there is nothing to show of. `place` counts from the line after the manifest. */
export function parseRecord(line: string, place: number): GrimoireRecord | null {
  const value = objectIn(line);
  if (typeof value?.type !== "string") throw damaged(`record ${place} is not a JSON object with a type`);
  if (value.type === "manifest") throw damaged(`record ${place} is a second manifest`);
  if (!Object.hasOwn(RECORDS, value.type)) return null;
  const wrong = misfit(value, RECORDS[value.type as GrimoireRecord["type"]]);
  if (wrong) throw damaged(`record ${place} (${value.type}) has no valid “${wrong}”`);
  return value as unknown as GrimoireRecord;
}
