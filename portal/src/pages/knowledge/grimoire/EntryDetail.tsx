import { FileQuestion } from "lucide-react";
import { Fragment, useCallback, type ReactNode } from "react";

import type { Detail } from "../../../opening/detail";
import { Plot } from "../../../ui/Chart";
import { formatCount, formatShare, formatTime, formatWord, plural, tickStyleOf } from "../../../ui/format";
import { Facts } from "../../../ui/layout";
import { Badge, Empty } from "../../../ui/states";
import { CopyButton, Written } from "../../../ui/values";
import { useGolemName } from "../../../visit/context";
import { useAnswer, type Question } from "../answer";
import { EntryLinks } from "../EntryLinks";
import { FeelingTag, formatEmotion, Pnl, Standing } from "../labels";
import { EpisodeCard } from "./EpisodeCard";
import { History } from "./History";

/** What a golem lets an entry have. */
const MAX_TAGS = 1_024;

function provenanceOf({ provenance, generations }: Detail): string {
  if (generations > 0) return `Inherited, ${plural(generations, "generation")} back`;
  return provenance === "self" ? "Its own" : provenance === "clade" ? "A sibling's" : formatWord(provenance);
}

export function EntryDetail({ id }: { id: string }): ReactNode {
  const question: Question<Detail | null> = useCallback((shelf) => shelf.detail(id), [id]);
  const entry = useAnswer(question);
  if (entry === undefined) return null;
  if (!entry) return <Empty icon={FileQuestion} title="This entry is forgotten, or is not here" />;
  const { fields, episode, particulars, history, facts, drawn } = entry;
  return (
    <article key={entry.id} className="stack entry">
      <div className="row spread">
        <div className="row">
          <Standing row={entry} />
          {fields.local && <Badge>Local</Badge>}
          {fields.gated && <Badge>Gated</Badge>}
          {entry.feeling && <FeelingTag feeling={entry.feeling} />}
        </div>
        <CopyButton text={fields.content} what="the text" />
      </div>
      <Written>{fields.content}</Written>
      {episode && <EpisodeCard episode={episode} readings={particulars} />}
      {entry.confidences.length > 0 && <Confidences entry={entry} />}
      <About entry={entry} />
      {!episode && particulars.length > 0 && (
        <Part title={formatWord(entry.kind)}>
          <dl className="facts particulars">
            {particulars.map(([path, value], at) => (
              <Fragment key={at}>
                <dt>{formatWord(path.join(" › "))}</dt>
                <dd className="written">{value}</dd>
              </Fragment>
            ))}
          </dl>
        </Part>
      )}
      {fields.sources && fields.sources.length > 0 && (
        <Part title="Drawn from">
          <EntryLinks ids={fields.sources} />
        </Part>
      )}
      {drawn.total > 0 && (
        <Part title="What was drawn from it">
          <EntryLinks {...drawn} />
        </Part>
      )}
      {entry.metadata && (
        <Part title="Metadata">
          <pre className="verbatim">{entry.metadata}</pre>
        </Part>
      )}
      {facts > 0 && (
        <Part
          title={
            history.length < facts
              ? `History: the last ${history.length} of ${formatCount(facts)}`
              : "History"
          }
        >
          <History facts={history} />
        </Part>
      )}
    </article>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <div className="stack tight" role="group" aria-label={title}>
      <h2>{title}</h2>
      {children}
    </div>
  );
}

function Confidences({ entry: { confidences, confidence, stored } }: { entry: Detail }): ReactNode {
  const style = tickStyleOf(confidences.map(({ time }) => time));
  const axis = {
    heading: "When",
    labels: confidences.map(({ time }) => formatTime(time)),
    ticks: confidences.map(({ time }) => formatTime(time, style)),
    remarks: confidences.map(({ reason }) => reason ?? "Written"),
  };
  const name = confidence === stored ? "Confidence" : "Confidence, before its discount";
  return (
    <div className="stack tight">
      <Plot
        name="Confidence history"
        unit="share"
        axis={axis}
        series={[{ name, values: confidences.map((point) => point.confidence) }]}
      />
    </div>
  );
}

function About({ entry }: { entry: Detail }): ReactNode {
  const [{ fields, tally, confidence, stored, pattern, pnl }, nameOf] = [entry, useGolemName()];
  const tags = fields.tags?.slice(0, MAX_TAGS) ?? [];
  return (
    <Facts
      items={{
        Confidence:
          formatShare(confidence) + (confidence === stored ? "" : `, discounted from ${formatShare(stored)}`),
        Evidence:
          tally.confirmed + tally.contradicted > 0 &&
          `${formatCount(tally.confirmed)} confirmed, ${formatCount(tally.contradicted)} contradicted`,
        Pattern:
          pattern &&
          `${formatCount(pattern.hits)} of ${plural(pattern.trials, "episode")} ended in ${pattern.then}, against ${formatShare(pattern.base)} otherwise`,
        Uses:
          tally.uses > 0 && `${formatCount(tally.uses)}, of which ${formatCount(tally.successes)} succeeded`,
        "P&L": pnl !== null && pnl !== entry.episode?.outcome?.pnl && <Pnl pnl={pnl} />,
        Provenance: provenanceOf(entry),
        Author: nameOf(entry.golem),
        Written: formatTime(entry.time),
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
        Id: <code>{entry.id}</code>,
      }}
    />
  );
}
