// What only some kinds of entry have, as docs/grimoire.md lists it.

import * as read from "./lenient";
import type { Read } from "./lenient";

const MAX_LABELS = 64;

/** The least first. */
export const SEVERITIES = ["low", "medium", "high", "critical"] as const;
export const RELATIONSHIPS = ["causes", "inhibits", "correlates", "derived_from"] as const;

export type Severity = (typeof SEVERITIES)[number];
export type Relationship = (typeof RELATIONSHIPS)[number];

const axis = read.within(-1, 1);
const labels = read.listOf(read.text, MAX_LABELS);
const node = read.shaped({ label: read.text }, { type: read.text, domain: read.text, entry: read.id });

export const readPad = read.shaped({ pleasure: axis, arousal: axis, dominance: axis }, {});
export const readSeverity = read.or(read.oneOf(SEVERITIES), "medium");

export const readEpisode = read.shaped(
  {},
  {
    type: read.word,
    tick: read.count,
    signals: labels,
    importance: read.share,
    market: read.shaped({}, { regime: read.word }),
    action: read.shaped({}, { description: read.text, tools: labels, reasoning: read.text }),
    outcome: read.shaped(
      {},
      {
        label: read.text,
        description: read.text,
        success: read.flag,
        pnl: read.number,
        gas: read.number,
        transaction: read.text,
      },
    ),
    reflection: read.shaped(
      {},
      {
        expected: read.text,
        counterfactual: read.text,
        lessons: read.text,
        insights: read.listOf(read.id, MAX_LABELS),
        surprise: read.share,
      },
    ),
  },
);

export const readWarning = read.shaped(
  {},
  { severity: readSeverity, expires_at: read.time, resolved_at: read.time },
);

export const readLink = read.shaped(
  { source: node, target: node, relationship: read.oneOf(RELATIONSHIPS) },
  { weight: read.share },
);

export const readPattern = read.shaped(
  { then: read.text, trials: read.count, hits: read.count },
  { when: labels, base: read.or(read.share, 0) },
);

export type Episode = Read<typeof readEpisode>;
export type Warning = Read<typeof readWarning>;
export type Link = Read<typeof readLink>;
export type Pattern = Read<typeof readPattern>;
