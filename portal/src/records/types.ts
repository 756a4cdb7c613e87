// The records of a Grimoire, as docs/formats.md lists them.

export const KINDS = [
  "episode",
  "insight",
  "heuristic",
  "warning",
  "causal_link",
  "strategy_fragment",
  "regime_shift",
  "dream_journal",
  "death_reflection",
] as const;

export type Kind = (typeof KINDS)[number];

export interface Ancestor {
  golem: string;
  name: string;
  generation: number;
  born_at: string;
}

export interface Manifest {
  format: number;
  records: number;
  /** Oldest first, and ending with the author. */
  lineage: Ancestor[];
}

export interface Emotion {
  pleasure: number;
  arousal: number;
  dominance: number;
}

/** Those that are absent or null have their defaults. */
export interface Fields {
  content: string;
  kind?: Kind | null;
  domain?: string | null;
  confidence?: number | null;
  decay_class?: string | null;
  created_at?: string | null;
  status?: string | null;
  local?: boolean | null;
  gated?: boolean | null;
  tags?: string[] | null;
  regimes?: string[] | null;
  sources?: string[] | null;
  emotion?: Emotion | null;
  [other: string]: unknown;
}

export interface EntryRecord {
  type: "entry";
  id: string;
  stamp: string;
  origin: { golem: string; source: string };
  held_since?: number | null;
  fields: Fields;
  stamps?: Record<string, string> | null;
}

export interface Tombstone {
  type: "tombstone";
  id: string;
}

/** Something that happened to an entry. */
export type Fact = { entry: string; stamp: string } & (
  | { type: "edit"; by: string }
  | { type: "validation"; by: string; verdict: "confirmed" | "contradicted"; evidence?: string | null }
  | { type: "confidence"; from: number; to: number; reason: string }
  | { type: "activation"; success: boolean; pnl?: number | null }
);

export interface Playbook {
  type: "playbook";
  stamp: string;
  golem: string;
  tick?: number | null;
  text: string;
}

export const CITATIONS = ["learned", "wrong", "suspected", "advice"] as const;

export interface Testament extends Ancestor, Record<(typeof CITATIONS)[number], string[]> {
  type: "testament";
  stamp: string;
  died_at: string;
  cause: string;
  recommendation?: string | null;
  emotional_arc: [string, Emotion][];
  entries: number;
  spent: string;
  /** For `readSettlement`. */
  settlement?: unknown;
}

export interface LifeRecord {
  type: "life";
  stamp: string;
  golem: string;
  /** For `readSnapshot`. */
  state: unknown;
}

export type GrimoireRecord = EntryRecord | Tombstone | Fact | Playbook | Testament | LifeRecord;

/** When a stamp was issued, in Unix milliseconds. */
export function timeOf(stamp: string): number {
  return parseInt(stamp.slice(0, 12), 16);
}
