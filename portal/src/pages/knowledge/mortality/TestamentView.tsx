import { useCallback, useState, type ReactNode } from "react";

import { feelingOf } from "../../../browsing/emotion";
import { MAX_LISTED, type Cited } from "../../../opening/views";
import { readSettlement } from "../../../records/life";
import { CITATIONS, type Testament } from "../../../records/types";
import { Plot } from "../../../ui/Chart";
import { formatCount, formatShare, formatTime, formatWord, tickStyleOf } from "../../../ui/format";
import { Select } from "../../../ui/forms";
import { Facts } from "../../../ui/layout";
import { Badge } from "../../../ui/states";
import { Money, Written } from "../../../ui/values";
import { useAnswer, useOpened, type Question } from "../answer";
import { EntryLink } from "../EntryLinks";
import { AXES } from "../feel/Dial";
import { Finder } from "../Finder";
import { figuresOf, useLives } from "./Generations";

/** A longer section starts folded, so that the advice is in sight. */
const MAX_UNFOLDED = 10;

/** The newest testament, until another is chosen. */
export function TestamentView(): ReactNode {
  const [{ testaments }, [chosen, choose]] = [useOpened().summary, useState<string>()];
  const number = chosen ?? String(testaments[0]?.number);
  const question: Question<Cited | null> = useCallback((shelf) => shelf.testament(Number(number)), [number]);
  const cited = useAnswer(question);
  if (!cited) return null;
  const { testament, sections } = cited;
  const options = testaments.map(
    ({ number, name, generation }) => [String(number), `${name}, generation ${generation}`] as const,
  );
  const tools = testaments.length > 1 && (
    <Select label="Whose" options={options} value={number} onChange={choose} />
  );
  const texts = CITATIONS.flatMap((name) => sections[name].map(({ text }) => text ?? ""));
  const passages = [...new Set([testament.cause, testament.recommendation ?? "", ...texts])];
  return (
    <Finder passages={passages} what="passage" tools={tools}>
      <article key={testament.stamp} className="stack testament">
        <h2>The testament of {testament.name}</h2>
        <p className="muted">
          Generation {testament.generation}, from {formatTime(testament.born_at)} to{" "}
          {formatTime(testament.died_at)}
        </p>
        <Citations title="What I learned" cited={sections.learned} />
        <Citations title="What I got wrong" cited={sections.wrong} />
        <Citations title="What I suspect" cited={sections.suspected} />
        <Section title="What killed me">
          <Written>{testament.cause}</Written>
        </Section>
        <Citations title="Advice to my successor" cited={sections.advice} most={Infinity} />
        <Section title="How I felt" folded>
          <Arc moods={testament.emotional_arc.slice(-MAX_LISTED)} />
        </Section>
        <Section title="How my affairs stood" folded>
          <Settlement testament={testament} />
        </Section>
        <Section title="My lineage" folded>
          <Forebears generation={testament.generation} />
        </Section>
        <Section title="The successor that I recommend">
          {testament.recommendation ? <Written>{testament.recommendation}</Written> : <Nothing />}
        </Section>
      </article>
    </Finder>
  );
}

interface SectionProps {
  title: string;
  count?: number;
  folded?: boolean;
  children: ReactNode;
}

function Section({ title, count, folded = false, children }: SectionProps): ReactNode {
  const [open, setOpen] = useState(!folded);
  return (
    <details
      open={open}
      onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}
    >
      <summary>
        {title} {count !== undefined && <Badge>{count}</Badge>}
      </summary>
      {open && <div className="stack tight">{children}</div>}
    </details>
  );
}

function Nothing(): ReactNode {
  return <p className="muted">It left nothing here.</p>;
}

interface CitationsProps {
  title: string;
  cited: Cited["sections"]["advice"];
  most?: number;
}

function Citations({ title, cited, most = MAX_UNFOLDED }: CitationsProps): ReactNode {
  return (
    <Section title={title} count={cited.length} folded={cited.length === 0 || cited.length > most}>
      {cited.length === 0 && <Nothing />}
      <ul className="passages">
        {cited.map(({ id, text }, at) => (
          <li key={at} className={text === null ? "muted" : "written"}>
            {text === null ? (
              `Entry ${id}, which was forgotten or is not in this object`
            ) : (
              <EntryLink id={id}>{text}</EntryLink>
            )}
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Arc({ moods }: { moods: Testament["emotional_arc"] }): ReactNode {
  if (moods.length === 0) return <Nothing />;
  const style = tickStyleOf(moods.map(([time]) => Date.parse(time)));
  const axis = {
    heading: "When",
    labels: moods.map(([time, mood]) => `${formatTime(time)}: ${feelingOf(mood)?.name ?? "calm"}`),
    ticks: moods.map(([time]) => formatTime(time, style)),
  };
  const series = AXES.map((name) => ({
    name: formatWord(name),
    values: moods.map(([, mood]) => mood[name]),
  }));
  return <Plot name="Emotional arc" unit="level" axis={axis} series={series} />;
}

function Settlement({ testament }: { testament: Testament }): ReactNode {
  const settled = readSettlement(testament.settlement);
  return (
    <Facts
      items={{
        Entries: formatCount(testament.entries),
        Spent: <Money amount={testament.spent} />,
        Left: settled?.remaining && <Money amount={settled.remaining} />,
        Ticks: settled && formatCount(settled.ticks),
        Episodes: settled && formatCount(settled.episodes),
        Vitality: settled && formatShare(settled.vitality),
        Predictions:
          settled &&
          `${formatShare(settled.epistemic)} came true, ${formatCount(settled.unresolved)} unresolved`,
        Divergence: settled?.divergence != null && formatShare(settled.divergence),
      }}
    />
  );
}

function Forebears({ generation }: { generation: number }): ReactNode {
  const lives = useLives().filter((life) => life.generation <= generation);
  return (
    <ul className="history">
      {lives.map((life) => (
        <li key={life.generation}>
          {life.generation}. {life.name} <span className="small muted">{figuresOf(life)}</span>
        </li>
      ))}
    </ul>
  );
}
