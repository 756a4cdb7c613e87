// A Grimoire's entries as docs/browsing.md shows them.

import type { Held } from "../records/entry";
import type { Gist } from "../records/gist";
import type { Grimoire } from "../records/grimoire";
import { trace, type Traced } from "../records/provenance";
import { label } from "../records/search";
import type { Fact, Kind } from "../records/types";
import { feelingOf, type Feeling } from "./emotion";

export const CATEGORIES = ["episodes", "insights", "heuristics", "warnings", "dreams"] as const;

export type Category = (typeof CATEGORIES)[number];

const CATEGORY_OF: Record<Kind, Category> = {
  episode: "episodes",
  regime_shift: "episodes",
  insight: "insights",
  causal_link: "insights",
  death_reflection: "insights",
  heuristic: "heuristics",
  strategy_fragment: "heuristics",
  warning: "warnings",
  dream_journal: "dreams",
};

export type Tally = Record<"confirmed" | "contradicted" | "uses" | "successes", number> & {
  /** The sum over the uses that gave one. */
  pnl: number | null;
};

export interface Item extends Traced {
  id: string;
  kind: Kind;
  category: Category;
  gist: Gist;
  folded: string;
  /** As a label. */
  domain: string;
  feeling: Feeling | null;
  tally: Tally;
  pnl: number | null;
}

const UNTOUCHED: Tally = { confirmed: 0, contradicted: 0, uses: 0, successes: 0, pnl: null };

function tallyOf(history: Fact[]): Tally {
  if (history.length === 0) return UNTOUCHED;
  const tally = { ...UNTOUCHED };
  for (const fact of history) {
    if (fact.type === "validation") tally[fact.verdict]++;
    if (fact.type !== "activation") continue;
    tally.uses++;
    tally.successes += Number(fact.success);
    if (fact.pnl != null) tally.pnl = (tally.pnl ?? 0) + fact.pnl;
  }
  return tally;
}

/** Whether a warning is active, unresolved and unexpired. */
export function stands({ status, warning }: Pick<Gist, "status" | "warning">, now: number): boolean {
  return status === "active" && warning?.resolved_at === null && now < (warning.expires_at ?? Infinity);
}

export class Catalogue {
  /** In the order of arrival. */
  readonly items: Item[];
  /** Each with its place in `items`, which are quicker to scan as they came. Of two alike the higher id is first. */
  readonly newestFirst: { item: Item; at: number }[];
  private readonly byId = new Map<string, Item>();
  private readonly labels = new Map<string, string>();

  constructor(readonly grimoire: Grimoire) {
    for (const held of grimoire.held()) this.byId.set(held.id, this.itemOf(held));
    this.items = [...this.byId.values()];
    this.newestFirst = this.items
      .map((item, at) => ({ item, at }))
      .sort(({ item: a }, { item: b }) => b.gist.time - a.gist.time || (b.id > a.id ? 1 : -1));
  }

  item(id: string): Item | undefined {
    return this.byId.get(id);
  }

  /** The entries that name this one among their sources. */
  drawnFrom(id: string): Item[] {
    return this.items.filter(({ gist }) => gist.sources.includes(id));
  }

  private itemOf(held: Held): Item {
    const { id, kind, gist, folded } = held;
    const { provenance, generations, confidence } = trace(held, this.grimoire.lineage);
    const [tally, domain] = [
      tallyOf(this.grimoire.history(id)),
      this.labels.get(gist.domain) ?? label(gist.domain),
    ];
    this.labels.set(gist.domain, domain);
    return {
      id,
      kind,
      category: CATEGORY_OF[kind],
      gist,
      folded,
      domain,
      provenance,
      generations,
      confidence,
      feeling: gist.pad && feelingOf(gist.pad, gist.surprise),
      tally,
      pnl: tally.pnl ?? gist.ownPnl,
    };
  }
}
