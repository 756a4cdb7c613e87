// What a worker has opened, and the page's questions about it.

import { MAX_HELD_BYTES, type Batch } from "../../../styx/records/batch";
import { Grimoire } from "../../../styx/records/grimoire";
import type { Kind, Playbook } from "../../../styx/records/types";
import {
  citedBy,
  detailOf,
  rowOf,
  summaryOf,
  type Cited,
  type Detail,
  type Row,
  type Summary,
} from "./views";

export interface Filter {
  query: string;
  kind: Kind | "";
  order: "newest" | "oldest";
}

export interface Rows {
  /** How many entries pass the filter. */
  total: number;
  from: number;
  rows: Row[];
}

export class Shelf {
  private readonly batches: Batch[] = [];
  private merged: Grimoire | null = null;
  /** Scrolling asks for one search's results many times. */
  private found: { filter: string; ids: string[] } | null = null;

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
    this.merged = first ? new Grimoire(first, ...(all ? later : [])) : null;
    this.found = null;
    return summaryOf(this.grimoire);
  }

  rows(filter: Filter, from: number, to: number): Rows {
    const key = JSON.stringify(filter);
    if (this.found?.filter !== key) {
      const ids = this.grimoire.search(filter.query, filter.kind || undefined);
      this.found = { filter: key, ids: filter.order === "newest" ? ids.reverse() : ids };
    }
    const entries = this.found.ids.slice(from, to).flatMap((id) => this.grimoire.entry(id) ?? []);
    return { total: this.found.ids.length, from, rows: entries.map(rowOf) };
  }

  detail(id: string): Detail | null {
    return detailOf(this.grimoire, id);
  }

  playbook(number: number): Playbook | null {
    return this.grimoire.playbooks[number - 1] ?? null;
  }

  testament(number: number): Cited | null {
    const testament = this.grimoire.testaments[number - 1];
    return testament ? citedBy(this.grimoire, testament) : null;
  }

  private get grimoire(): Grimoire {
    if (!this.merged) throw new Error("No records have been opened.");
    return this.merged;
  }
}
