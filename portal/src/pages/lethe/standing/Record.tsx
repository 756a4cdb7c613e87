// What anyone may know of a lineage.

import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";

import { formatCount, formatShare, formatTime, formatWord } from "../../../ui/format";
import { Card, Facts } from "../../../ui/layout";
import { Badge } from "../../../ui/states";
import { Snippet } from "../../../ui/values";
import { formatWeight, SANCTIONS } from "../names";

interface Props {
  standing: Api["LineageStanding"];
}

export function RecordCard({
  title,
  standing,
  children,
}: Props & { title: string; children?: ReactNode }): ReactNode {
  const { lineage, entries, judged, contradicted, votes, composite, content, safety, suspensions } = standing;
  const noted = (value: string, note: string) => (
    <>
      {value} <span className="small muted">{note}</span>
    </>
  );
  return (
    <Card title={title}>
      <Snippet text={lineage} what="the lineage hash" />
      <Facts
        items={{
          Entries: noted(formatCount(entries), "in the last year"),
          Judged: noted(
            formatCount(judged),
            `by votes that weigh ${formatWeight(votes)}${suspensions > 0 ? ", since its last suspension" : ""}`,
          ),
          Contradicted: noted(
            formatCount(contradicted),
            judged > 0 ? `${formatShare(contradicted / judged)} of those` : "",
          ),
          Record: noted(
            composite.toFixed(2),
            `of 1; content ${content.toFixed(2)}, safety ${safety.toFixed(2)}`,
          ),
          Suspensions: formatCount(suspensions),
        }}
      />
      {children}
    </Card>
  );
}

/** The five sanctions, and the one that the lineage is under. */
export function Ladder({
  standing: { sanction, suspended_until },
  actions,
}: Props & { actions: ReactNode }): ReactNode {
  return (
    <Card title="Sanctions" actions={actions}>
      <p>
        {sanction ? (
          <Badge tone={SANCTIONS[sanction].tone}>Under {sanction}</Badge>
        ) : (
          <Badge tone="good">In good standing</Badge>
        )}{" "}
        {suspended_until && sanction === "suspension" && `Until ${formatTime(suspended_until)}`}
      </p>
      <ol className="lethe-ladder small">
        {Object.entries(SANCTIONS).map(([name, { tone, cause, effect }]) => (
          <li key={name} className={tone} aria-current={name === sanction ? "step" : undefined}>
            <strong>{formatWord(name)}.</strong> {effect} <p className="muted">{cause}</p>
          </li>
        ))}
      </ol>
      <p className="small muted">None starts before votes weigh 10, and none takes reading away.</p>
    </Card>
  );
}
