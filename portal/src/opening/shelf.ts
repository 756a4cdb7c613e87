// What a worker has opened, and the page's questions about it.

import { Catalogue } from "../browsing/catalogue";
import type { Filters } from "../browsing/filters";
import { evidenceOf, graphOf, type Graph } from "../browsing/graph";
import { livesOf, type Life } from "../browsing/lineage";
import { CALM, rank, type Browsing, type Ranking } from "../browsing/ranking";
import { MAX_HELD_BYTES, type Batch } from "../records/batch";
import { Grimoire } from "../records/grimoire";
import type { Playbook } from "../records/types";
import { detailOf, type Detail } from "./detail";
import { dreamsOf, feelingsOf, profitOf, versionsOf } from "./past";
import type { Dreamt, Feelings, Profit, Version } from "./past";
import { citedBy, MAX_LISTED, rowOf, summaryOf, type Cited, type Row, type Summary } from "./views";

/** A list as of a time, which its scores and periods depend on. */
export type Listing = Browsing & { now: number };

/** Where the page last saw an entry in a list. */
export interface Mark {
  id: string;
  index: number;
}

export interface Marks {
  top: Mark | null;
  selected: Mark | null;
}

export interface Rows {
  /** How many entries the list has. */
  total: number;
  counts: Ranking["counts"];
  from: number;
  rows: Row[];
  /** How far down each marked entry has moved since. The rows that were asked for move with the top one. */
  moved: Record<keyof Marks, number>;
}

export class Shelf {
  private readonly batches: Batch[] = [];
  private merged: Catalogue | null = null;
  /** Scrolling asks for one search's results many times. */
  private found: (Ranking & { key: string }) | null = null;

  add(batch: Batch): void {
    this.batches.push(batch);
  }

  /** In bytes, and never 0, which would ask a reader for the manifest alone. */
  room(): number {
    return Math.max(MAX_HELD_BYTES - this.batches.reduce((sum, batch) => sum + batch.bytes, 0), 1);
  }

  /** Settles what the other questions are about: the first object alone, or with those after it. */
  merge(all: boolean): Summary {
    const [first, ...later] = this.batches;
    this.merged = first ? new Catalogue(new Grimoire(first, ...(all ? later : []))) : null;
    this.found = null;
    return summaryOf(this.catalogue);
  }

  rows(listing: Listing, from: number, to: number, marks: Marks): Rows {
    const [{ catalogue }, key] = [this, JSON.stringify(listing)];
    if (this.found?.key !== key) {
      const mood = catalogue.grimoire.life()?.snapshot?.affect?.mood ?? CALM;
      this.found = { key, ...rank(catalogue, listing, mood, listing.now) };
    }
    const { ranked, counts } = this.found;
    const movement = (mark: Mark | null) => {
      if (!mark || ranked[mark.index]?.item.id === mark.id) return 0;
      const index = ranked.findIndex(({ item }) => item.id === mark.id);
      return index < 0 ? 0 : index - mark.index;
    };
    const moved = { top: movement(marks.top), selected: movement(marks.selected) };
    // After a short move the page may not ask again, so it needs the rows at both places.
    const shifts = Math.abs(moved.top) < to - from ? [0, moved.top] : [moved.top];
    const first = Math.max(from + Math.min(...shifts), 0);
    const rows = ranked
      .slice(first, Math.max(to + Math.max(...shifts), 0))
      .map(({ item }) => rowOf(catalogue, item));
    return { total: ranked.length, counts, from: first, rows, moved };
  }

  /** Those of them that are here. */
  named(ids: string[]): Map<string, Row> {
    const items = ids.flatMap((id) => this.catalogue.item(id) ?? []);
    return new Map(items.map((item) => [item.id, rowOf(this.catalogue, item)]));
  }

  detail(id: string): Detail | null {
    return detailOf(this.catalogue, id);
  }

  graph(filters: Filters, now: number): Graph {
    return graphOf(this.catalogue, filters, now);
  }

  evidence(edge: string): string[] {
    return evidenceOf(this.catalogue, edge);
  }

  playbook(number: number): Playbook | null {
    return this.catalogue.grimoire.playbooks[number - 1] ?? null;
  }

  versions(most: number): Version[] {
    return versionsOf(this.catalogue.grimoire, most);
  }

  testament(number: number): Cited | null {
    const testament = this.catalogue.grimoire.testaments[number - 1];
    return testament ? citedBy(this.catalogue.grimoire, testament) : null;
  }

  dreams(most: number): Dreamt[] {
    return dreamsOf(this.catalogue, most);
  }

  feelings(): Feelings {
    return feelingsOf(this.catalogue);
  }

  profit(): Profit[] {
    return profitOf(this.catalogue);
  }

  lives(): Life[] {
    return livesOf(this.catalogue.grimoire, MAX_LISTED);
  }

  private get catalogue(): Catalogue {
    if (!this.merged) throw new Error("No records have been opened.");
    return this.merged;
  }
}
