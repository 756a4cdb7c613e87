import { Fragment, useCallback, type ReactNode } from "react";

import { useGolemName } from "../../../app/context";
import { timeOf, type Fact } from "../../../styx/records/types";
import { formatCount, formatTime, formatWord, plural } from "../../../ui/format";
import { Facts } from "../../../ui/layout";
import { Badge } from "../../../ui/states";
import { CopyButton } from "../../../ui/values";
import type { Opener } from "../opening/opener";
import type { Detail } from "../opening/views";
import { useAnswer, type Question } from "./answer";
import { formatConfidence, formatEmotion, KindBadge } from "./labels";

/** What a golem lets an entry have. */
const MAX_TAGS = 1_024;

function provenanceOf({ provenance, generations }: Detail): string {
  if (generations > 0) return `Inherited, ${plural(generations, "generation")} back`;
  return provenance === "self" ? "Its own" : provenance === "clade" ? "A sibling's" : formatWord(provenance);
}

export function EntryDetail({ opener, id }: { opener: Opener; id: string }): ReactNode {
  const question: Question<Detail | null> = useCallback((shelf) => shelf.detail(id), [id]);
  const [entry, nameOf] = [useAnswer(opener, question), useGolemName()];
  if (!entry) return null;
  const { fields, tally, confidence, stored } = entry;
  const tags = fields.tags?.slice(0, MAX_TAGS) ?? [];
  return (
    <article key={entry.id} className="stack">
      <div className="row spread">
        <div className="row">
          <KindBadge kind={entry.kind} />
          {fields.status && fields.status !== "active" && <Badge>{formatWord(fields.status)}</Badge>}
          {fields.local && <Badge>Local</Badge>}
          {fields.gated && <Badge>Gated</Badge>}
        </div>
        <CopyButton text={fields.content} what="the text" />
      </div>
      <p className="written" dir="auto">
        {fields.content}
      </p>
      <Facts
        items={{
          Confidence:
            formatConfidence(confidence) +
            (confidence === stored ? "" : `, discounted from ${formatConfidence(stored)}`),
          Provenance: provenanceOf(entry),
          Author: nameOf(entry.golem),
          Written: fields.created_at && formatTime(fields.created_at),
          Domain: fields.domain,
          Tags: tags.length > 0 && (
            <span className="row tags">
              {tags.map((tag, at) => (
                <Badge key={at}>{tag}</Badge>
              ))}
            </span>
          ),
          Decay: formatWord(fields.decay_class ?? "structural"),
          Regimes: Boolean(fields.regimes?.length) && fields.regimes?.map(formatWord).join(", "),
          Emotion: fields.emotion && formatEmotion(fields.emotion),
          Validations:
            tally.confirmed + tally.contradicted > 0 &&
            `${tally.confirmed} confirmed, ${tally.contradicted} contradicted`,
          Uses: tally.uses > 0 && `${tally.uses}, of which ${tally.successes} succeeded`,
          Sources: Boolean(fields.sources?.length) && <pre>{fields.sources?.join("\n")}</pre>,
          Id: <code>{entry.id}</code>,
        }}
      />
      {entry.particulars.length > 0 && (
        <Part title={formatWord(entry.kind)}>
          <dl className="facts particulars">
            {entry.particulars.map(([path, value], at) => (
              <Fragment key={at}>
                <dt>{formatWord(path.join(" › "))}</dt>
                <dd className="written">{value}</dd>
              </Fragment>
            ))}
          </dl>
        </Part>
      )}
      {entry.metadata && (
        <Part title="Metadata">
          <pre className="verbatim">{entry.metadata}</pre>
        </Part>
      )}
      {tally.facts > 0 && (
        <Part
          title={
            entry.history.length < tally.facts
              ? `History: the last ${entry.history.length} of ${formatCount(tally.facts)}`
              : "History"
          }
        >
          <ul className="history">
            {entry.history.map((fact) => (
              <li key={fact.type + fact.stamp}>
                <span className="small muted">{formatTime(timeOf(fact.stamp))}</span> {describe(fact, nameOf)}
              </li>
            ))}
          </ul>
        </Part>
      )}
    </article>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="stack tight">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

function describe(fact: Fact, nameOf: (golem: string) => string): string {
  switch (fact.type) {
    case "edit":
      return `Edited by ${nameOf(fact.by)}`;
    case "validation":
      return `${formatWord(fact.verdict)} by ${nameOf(fact.by)}${fact.evidence ? `, on the evidence of ${fact.evidence}` : ""}`;
    case "confidence":
      return `Confidence from ${formatConfidence(fact.from)} to ${formatConfidence(fact.to)}: ${fact.reason}`;
    case "activation":
      return `Used, and ${fact.success ? "it worked" : "it failed"}${fact.pnl == null ? "" : ` (${fact.pnl} USD)`}`;
  }
}
