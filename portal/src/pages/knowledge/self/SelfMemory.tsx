// How a golem goes about its work, and the changes to that which wait for its owner.

import type { ReactNode } from "react";

import { TRAITS, type Patch, type SelfMemory as Memory, type Snapshot } from "../../../records/life";
import { formatCount, formatWord } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Badge } from "../../../ui/states";
import { Table, type Column } from "../../../ui/Table";
import { Snippet, Written } from "../../../ui/values";
import { Bar, formatLevel } from "../labels";
import { LeftOut, Unreadable } from "../WithState";

export function pendingOf(snapshot: Snapshot | null | undefined): Patch[] {
  return snapshot?.self_memory?.patches.items.filter(({ status }) => status === "pending") ?? [];
}

function describe({ amendment: { op, kind, text, note, trait, by } }: Patch, { notes }: Memory): string {
  if (op === "add") return `Add a ${kind ?? "note"}: ${text ?? ""}`;
  if (op === "nudge") return `Move ${trait ?? "a trait"} by ${formatLevel(by ?? 0)}`;
  if (op !== "remove") return `${formatWord(op)}, which this portal does not know`;
  const removed = notes.items.find(({ id }) => id === note);
  return removed ? `Remove a ${removed.kind}: ${removed.text}` : `Remove note ${note ?? ""}`;
}

export function SelfMemory({ snapshot }: { snapshot: Snapshot }): ReactNode {
  const memory = snapshot.self_memory;
  if (!memory) return <Unreadable what="Its self-memory" />;
  return (
    <>
      <Pending patches={pendingOf(snapshot)} memory={memory} />
      <div className="halves even">
        <Card title="Notes">
          <LeftOut list={memory.notes} what="list of notes" />
          {memory.notes.items.length === 0 && !memory.notes.isPartial && (
            <p className="muted">Its lanes have no notes.</p>
          )}
          <ul className="passages">
            {memory.notes.items.map(({ lane, kind, text }, at) => (
              <li key={at}>
                <span className="small muted">
                  {formatWord(lane)}, {kind}
                </span>
                <Written>{text}</Written>
              </li>
            ))}
          </ul>
        </Card>
        <Card title="Temperament" actions={<span className="small muted">From −1 to 1</span>}>
          <dl className="levels">
            {TRAITS.map((trait) => {
              const level = memory.temperament?.[trait] ?? 0;
              return (
                <div key={trait}>
                  <dt>{formatWord(trait)}</dt>
                  <dd className="figure">
                    <Bar share={(level + 1) / 2} from={0.5} /> {formatLevel(level)}
                  </dd>
                </div>
              );
            })}
          </dl>
        </Card>
      </div>
      <Decided memory={memory} />
    </>
  );
}

function Pending({ patches, memory }: { patches: Patch[]; memory: Memory }): ReactNode {
  return (
    <Card title="Waiting for you">
      <LeftOut list={memory.patches} what="list of patches" />
      {patches.length > 0 ? (
        <p className="muted">This page cannot reach the golem. Run one of the two commands on its machine.</p>
      ) : (
        !memory.patches.isPartial && <p className="muted">No patch waits for your review.</p>
      )}
      {patches.map((patch, at) => (
        <div key={at} className="stack tight patch" role="group" aria-label={`Patch ${patch.id}`}>
          <div className="row">
            <h3>Patch {patch.id}</h3>
            <Badge>{formatWord(patch.lane)}</Badge>
            <span className="small muted">
              From its {patch.from}, at tick {formatCount(patch.tick)}
            </span>
          </div>
          <Written>{describe(patch, memory)}</Written>
          <div className="halves">
            <Snippet
              text={`golem self accept ${patch.id}`}
              what={`the command that accepts patch ${patch.id}`}
            />
            <Snippet
              text={`golem self refuse ${patch.id}`}
              what={`the command that refuses patch ${patch.id}`}
            />
          </div>
        </div>
      ))}
    </Card>
  );
}

function Decided({ memory }: { memory: Memory }): ReactNode {
  const rows = memory.patches.items.filter(({ status }) => status !== "pending").reverse();
  const columns: Column<Patch>[] = [
    { heading: "Patch", cell: (patch) => <Written>{describe(patch, memory)}</Written> },
    { heading: "Lane", cell: ({ lane }) => formatWord(lane) },
    { heading: "Reason", cell: ({ reason }) => reason && <Written>{reason}</Written> },
    {
      heading: "Verdict",
      end: true,
      cell: ({ status }) => (
        <Badge tone={status === "accepted" ? "good" : undefined}>{formatWord(status)}</Badge>
      ),
    },
  ];
  return (
    rows.length > 0 && (
      <Card title="Decided">
        <Table caption="Decided patches" columns={columns} rows={rows} />
      </Card>
    )
  );
}
