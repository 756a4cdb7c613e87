// The state of a life, as docs/local-api.md lists it, and its dreams. Times are in Unix milliseconds.

import * as read from "./lenient";
import type { Read } from "./lenient";
import { readPad, readSeverity } from "./particulars";

/** Of any one list. A golem keeps no more than this of any. */
const MAX_ITEMS = 200;

export const TRAITS = ["caution", "curiosity", "sociability", "cheer"] as const;

const [tally, level, flag] = [read.or(read.count, 0), read.or(read.share, 0), read.or(read.flag, false)];
const [ids, trait] = [read.listOf(read.id, MAX_ITEMS), read.within(-1, 1)];

const mortality = read.shaped(
  { economic: read.share, epistemic: read.share, hazard: read.share, vitality: read.share, phase: read.word },
  {
    mortal: flag,
    means: read.shaped({ first: read.amount, remaining: read.amount, reserve: read.amount }, {}),
    senescent_ticks: tally,
    phase_since: tally,
    death: read.shaped({ cause: read.text, phase: read.word, at: read.time }, {}),
  },
);

const affect = read.shaped(
  { mood: readPad },
  { economic_anxiety: level, epistemic_vertigo: level, stochastic_dread: level, strain: tally },
);

const moodPoint = read.shaped({ tick: read.count, at: read.time, mood: readPad }, { trigger: read.id });

const hypothesis = read.shaped(
  { id: read.id, text: read.text, cycle: read.count, confidence: read.share, status: read.word },
  { imagined: read.word, episodes: ids, insight: read.id },
);

const threat = read.shaped(
  { entry: read.id },
  { severity: readSeverity, covered: flag, response: read.text, rehearsals: tally, cycle: tally },
);

const amendment = read.shaped(
  { op: read.word },
  { kind: read.word, text: read.text, note: read.count, trait: read.word, by: read.number },
);

const patch = read.shaped(
  { id: read.count, lane: read.word, from: read.word, amendment, status: read.word },
  { reason: read.text, tick: tally },
);

const selfMemory = read.shaped(
  {},
  {
    temperament: read.shaped({}, { caution: trait, curiosity: trait, sociability: trait, cheer: trait }),
    notes: read.listed(
      read.shaped({ id: read.count, lane: read.word, kind: read.word, text: read.text }, {}),
      MAX_ITEMS,
    ),
    patches: read.listed(patch, MAX_ITEMS),
  },
);

const generation = read.shaped(
  { generation: read.count, name: read.name },
  {
    died_at: read.time,
    cause: read.text,
    ticks: read.count,
    vitality: read.share,
    insights: read.count,
    novel: read.count,
    divergence: read.share,
    alert: flag,
  },
);

const perception = read.shaped({ chain_blocks_behind: read.count }, { block: tally, stale: flag });

export const readSnapshot = read.shaped(
  { tick: read.count },
  {
    regime: read.word,
    mortality,
    affect,
    sleep: read.shaped({ pressure: read.number, threshold: read.number }, { cycles: tally }),
    moods: read.listed(moodPoint, MAX_ITEMS),
    hypotheses: read.listed(hypothesis, MAX_ITEMS),
    threats: read.listed(threat, MAX_ITEMS),
    self_memory: selfMemory,
    lineage: read.listOf(generation, MAX_ITEMS),
    chain: perception,
  },
);

export const readDream = read.shaped(
  { cycle: read.count, tick: read.count, at: read.time },
  {
    intensive: flag,
    replayed: ids,
    imagined: tally,
    staged: ids,
    rehearsed: read.listOf(threat, MAX_ITEMS),
    quality: level,
  },
);

export const readSettlement = read.shaped(
  {},
  {
    ticks: tally,
    episodes: tally,
    vitality: level,
    epistemic: level,
    remaining: read.amount,
    unresolved: tally,
    divergence: read.share,
  },
);

export type Snapshot = Read<typeof readSnapshot>;
export type Mortality = Read<typeof mortality>;
export type Affect = Read<typeof affect>;
export type MoodPoint = Read<typeof moodPoint>;
export type Hypothesis = Read<typeof hypothesis>;
export type Threat = Read<typeof threat>;
export type Patch = Read<typeof patch>;
export type SelfMemory = Read<typeof selfMemory>;
export type Perception = Read<typeof perception>;
export type Dream = Read<typeof readDream>;
