import { useCallback, useState, type ReactNode } from "react";

import { CITATIONS } from "../../../styx/records/types";
import { formatCount, formatTime } from "../../../ui/format";
import { Select } from "../../../ui/forms";
import { Facts } from "../../../ui/layout";
import { Badge } from "../../../ui/states";
import { Money } from "../../../ui/values";
import type { Opener } from "../opening/opener";
import { MAX_LISTED, type Cited, type Summary } from "../opening/views";
import { useAnswer, type Question } from "./answer";
import { Finder } from "./Finder";
import { formatEmotion } from "./labels";

/** A longer section starts folded, so that the advice at the end is in sight. */
const MAX_UNFOLDED = 10;

const TITLES = {
  learned: "What I learned",
  wrong: "What I got wrong",
  suspected: "What I suspect",
  advice: "Advice to my successor",
};

export function TestamentView({
  opener,
  testaments,
}: {
  opener: Opener;
  testaments: Summary["testaments"];
}): ReactNode {
  const [number, setNumber] = useState(String(testaments[0]?.number));
  const question: Question<Cited | null> = useCallback((shelf) => shelf.testament(Number(number)), [number]);
  const cited = useAnswer(opener, question);
  if (!cited) return null;
  const { testament, sections } = cited;
  const options = testaments.map(
    ({ number, name, generation }) => [String(number), `${name}, generation ${generation}`] as const,
  );
  const tools = testaments.length > 1 && (
    <Select label="Whose" options={options} value={number} onChange={setNumber} />
  );
  const texts = CITATIONS.flatMap((name) => sections[name].map(({ text }) => text ?? ""));
  const passages = [...new Set([testament.cause, testament.recommendation ?? "", ...texts])];
  return (
    <Finder passages={passages} what="passage" tools={tools}>
      <article className="stack testament">
        <h2>The testament of {testament.name}</h2>
        <Facts
          items={{
            Generation: testament.generation,
            Born: formatTime(testament.born_at),
            Died: formatTime(testament.died_at),
            Cause: testament.cause,
            Entries: formatCount(testament.entries),
            Spent: <Money amount={testament.spent} />,
            Recommends: testament.recommendation,
          }}
        />
        {CITATIONS.filter((name) => sections[name].length > 0).map((name) => (
          <details key={name} open={name === "advice" || sections[name].length <= MAX_UNFOLDED}>
            <summary>
              {TITLES[name]} <Badge>{sections[name].length}</Badge>
            </summary>
            <ul className="passages">
              {sections[name].map(({ id, text }, at) => (
                <li key={at} className={text === null ? "muted" : "written"} dir="auto">
                  {text ?? `Entry ${id}, which was forgotten or is not in this object`}
                </li>
              ))}
            </ul>
          </details>
        ))}
        {testament.emotional_arc.length > 0 && (
          <details>
            <summary>How I felt</summary>
            <ul className="history">
              {testament.emotional_arc.slice(-MAX_LISTED).map(([time, emotion], at) => (
                <li key={at}>
                  <span className="small muted">{formatTime(time)}</span> {formatEmotion(emotion)}
                </li>
              ))}
            </ul>
          </details>
        )}
      </article>
    </Finder>
  );
}
