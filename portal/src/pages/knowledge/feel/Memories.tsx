import { useMemo, useState, type ReactNode } from "react";

import { FEELINGS, UNFILTERED } from "../../../browsing/filters";
import type { Browsing } from "../../../browsing/ranking";
import type { Feelings } from "../../../opening/past";
import { formatCount, formatWord } from "../../../ui/format";
import { Segments } from "../../../ui/forms";
import { Card } from "../../../ui/layout";
import { useAnswer, type Question } from "../answer";
import { Results } from "../grimoire/Results";

const question: Question<Feelings> = (shelf) => shelf.feelings();

/** Episodes by how they were felt. */
export function Memories(): ReactNode {
  const [counts, [chosen, choose]] = [useAnswer(question), useState<keyof Feelings>()];
  const felt = FEELINGS.filter((name) => counts?.[name]);
  if (!chosen && felt.length > 0) choose(counts?.flashbulb ? "flashbulb" : felt[0]);
  const browsing = useMemo<Browsing>(
    () => ({
      query: "",
      filters: { ...UNFILTERED, categories: ["episodes"], emotion: chosen ?? null },
      sort: "recency",
    }),
    [chosen],
  );
  const options = felt.map(
    (name) => [name, `${formatWord(name)} (${formatCount(counts?.[name] ?? 0)})`] as const,
  );
  return (
    <Card title="Emotional memories">
      {chosen ? (
        <>
          <Segments label="Emotion" options={options} value={chosen} onChange={choose} />
          <Results browsing={browsing} />
        </>
      ) : (
        counts && <p className="muted">It has felt no episode yet.</p>
      )}
    </Card>
  );
}
