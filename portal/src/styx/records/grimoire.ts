// Batches of records, merged.

import type { Batch } from "./batch";
import { merge, type Held } from "./entry";
import { parseExact } from "./exact";
import { trace, type Traced } from "./provenance";
import { matcher } from "./search";
import type { Ancestor, EntryRecord, Fact, Fields, Kind, Playbook, Testament } from "./types";

export interface Entry extends Traced {
  id: string;
  kind: Kind;
  /** Who first wrote it. */
  golem: string;
  fields: Fields;
}

function byStamp<T extends { stamp: string }>(records: Iterable<T>): T[] {
  return [...records].sort((a, b) => Number(a.stamp > b.stamp) - Number(a.stamp < b.stamp));
}

export class Grimoire {
  readonly lineage: Ancestor[];
  /** Oldest first, as `testaments` are. */
  readonly playbooks: Playbook[];
  readonly testaments: Testament[];
  readonly forgotten = new Set<string>();
  /** In the order of arrival. */
  private readonly entries = new Map<string, Held>();
  private readonly facts = new Map<string, Fact[]>();

  /** It is read as the author of `first` reads it. */
  constructor(first: Batch, ...later: Batch[]) {
    this.lineage = first.manifest.lineage;
    const [playbooks, testaments] = [new Map<string, Playbook>(), new Map<string, Testament>()];
    for (const record of [first, ...later].flatMap((batch) => batch.records)) {
      if (record.type === "entry") this.addEntry(record);
      else if (record.type === "tombstone") this.forgotten.add(record.id);
      else if (record.type === "playbook") playbooks.set(record.stamp, playbooks.get(record.stamp) ?? record);
      else if (record.type === "testament")
        testaments.set(record.stamp, testaments.get(record.stamp) ?? record);
      else this.addFact(record);
    }
    for (const id of this.forgotten) {
      this.entries.delete(id);
      this.facts.delete(id);
    }
    this.playbooks = byStamp(playbooks.values());
    this.testaments = byStamp(testaments.values());
  }

  /** Records about entries, whether or not those are here. */
  get factCount(): number {
    return [...this.facts.values()].reduce((sum, facts) => sum + facts.length, 0);
  }

  /** How many entries there are of each kind that has any. */
  kinds(): Map<Kind, number> {
    const counts = new Map<Kind, number>();
    for (const { kind } of this.entries.values()) counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return counts;
  }

  /** The ids of the entries that have every word in their content, domain or tags, or that have this id. */
  search(query: string, kind?: Kind): string[] {
    const [matches, id, found] = [matcher(query), query.trim().toLowerCase(), [] as string[]];
    for (const entry of this.entries.values()) {
      if ((!kind || entry.kind === kind) && (entry.id === id || matches(entry.folded))) found.push(entry.id);
    }
    return found;
  }

  entry(id: string): Entry | null {
    const held = this.entries.get(id);
    if (!held) return null;
    const record = JSON.parse(held.line) as EntryRecord;
    const { origin, fields } = record;
    return { id, kind: held.kind, golem: origin.golem, fields, ...trace(record, this.lineage) };
  }

  /** An entry's fields as `parseExact` gives them. */
  exactFields(id: string): Record<string, unknown> {
    const held = this.entries.get(id);
    return held ? (parseExact(held.line) as EntryRecord).fields : {};
  }

  /** Oldest first. A record that came twice, or a vote that was cast twice, is there once. */
  history(id: string): Fact[] {
    const seen = new Set<string>();
    const isNew = (key: string) => !seen.has(key) && Boolean(seen.add(key));
    return byStamp(this.facts.get(id) ?? []).filter(
      (fact) =>
        isNew(`${fact.type} ${fact.stamp}`) &&
        (fact.type !== "validation" || isNew(`${fact.by} ${fact.verdict} ${fact.evidence ?? ""}`)),
    );
  }

  private addEntry(theirs: Held): void {
    const ours = this.entries.get(theirs.id);
    this.entries.set(theirs.id, ours ? merge(ours, theirs) : theirs);
  }

  private addFact(fact: Fact): void {
    const facts = this.facts.get(fact.entry);
    if (facts) facts.push(fact);
    else this.facts.set(fact.entry, [fact]);
  }
}
