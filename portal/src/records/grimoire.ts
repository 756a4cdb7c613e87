// Batches of records, merged.

import type { Batch } from "./batch";
import { merge, type Held } from "./entry";
import { parseExact } from "./exact";
import { readSnapshot, type Snapshot } from "./life";
import { trace, type Traced } from "./provenance";
import { timeOf } from "./types";
import type { Ancestor, EntryRecord, Fact, Fields, Kind, LifeRecord, Playbook, Testament } from "./types";

export interface Entry extends Traced {
  id: string;
  kind: Kind;
  /** Who first wrote it. */
  golem: string;
  fields: Fields;
}

export interface State {
  /** When it was recorded. */
  at: number;
  snapshot: Snapshot | null;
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
  private readonly entries = new Map<string, Held>();
  private readonly facts = new Map<string, Fact[]>();
  private readonly lives = new Map<string, LifeRecord>();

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
      else if (record.type === "life") this.addLife(record);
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

  /** In the order of arrival. */
  held(): Iterable<Held> {
    return this.entries.values();
  }

  /** The newest state of a generation, by default the reader's own. Its `snapshot` is null if it is malformed. */
  life(generation = this.lineage.at(-1)?.generation): State | null {
    const selves = this.lineage.filter((one) => one.generation === generation);
    const record = selves.flatMap(({ golem }) => this.lives.get(golem) ?? []).at(-1);
    return record ? { at: timeOf(record.stamp), snapshot: readSnapshot(record.state) } : null;
  }

  entry(id: string): Entry | null {
    const held = this.entries.get(id);
    if (!held) return null;
    const { origin, fields } = JSON.parse(held.line) as EntryRecord;
    return { id, kind: held.kind, golem: origin.golem, fields, ...trace(held, this.lineage) };
  }

  /** An entry's fields as `parseExact` gives them. */
  exactFields(id: string): Record<string, unknown> {
    const held = this.entries.get(id);
    return held ? (parseExact(held.line) as EntryRecord).fields : {};
  }

  /** Oldest first. A record that came twice, or a vote that was cast twice, is there once. */
  history(id: string): Fact[] {
    const facts = this.facts.get(id);
    if (!facts) return [];
    const seen = new Set<string>();
    const isNew = (key: string) => !seen.has(key) && Boolean(seen.add(key));
    return byStamp(facts).filter(
      (fact) =>
        isNew(`${fact.type} ${fact.stamp}`) &&
        (fact.type !== "validation" || isNew(`${fact.by} ${fact.verdict} ${fact.evidence ?? ""}`)),
    );
  }

  private addEntry(theirs: Held): void {
    const ours = this.entries.get(theirs.id);
    this.entries.set(theirs.id, ours ? merge(ours, theirs) : theirs);
  }

  private addLife(life: LifeRecord): void {
    if (life.stamp > (this.lives.get(life.golem)?.stamp ?? "")) this.lives.set(life.golem, life);
  }

  private addFact(fact: Fact): void {
    const facts = this.facts.get(fact.entry);
    if (facts) facts.push(fact);
    else this.facts.set(fact.entry, [fact]);
  }
}
