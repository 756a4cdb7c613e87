import type { ReactNode } from "react";

import type { Life } from "../../../browsing/lineage";
import { formatCount, formatShare, formatTime, plural } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Badge, Notice } from "../../../ui/states";
import { Written } from "../../../ui/values";
import { useAnswer, useOpened, type Question } from "../answer";
import { Bar } from "../labels";

const question: Question<Life[]> = (shelf) => shelf.lives();

export function figuresOf({ ticks, vitality, insights, novel, divergence }: Life): string {
  const figures = [
    ticks !== null && plural(ticks, "tick"),
    vitality !== null && `vitality ${formatShare(vitality)}`,
    insights !== null && `${plural(insights, "insight")}, ${formatCount(novel ?? 0)} its own`,
    divergence !== null && `divergence ${formatShare(divergence)}`,
  ];
  return figures.filter(Boolean).join(" · ");
}

/** Oldest first. */
export function useLives(): Life[] {
  return useAnswer(question) ?? [];
}

/** The lineage's timeline. */
export function Generations(): ReactNode {
  const [lives, { state }] = [useLives(), useOpened().summary];
  const longest = Math.max(1, ...lives.map(({ ticks }) => ticks ?? 0));
  return (
    <Card title="Lineage" actions={<span className="small muted">{plural(lives.length, "generation")}</span>}>
      {!state?.snapshot && (
        <p className="small muted">With no state to read, this is what its backup&apos;s manifest lists.</p>
      )}
      <ol className="timeline">
        {lives.map((life) => (
          <li key={life.generation} className="stack tight" aria-label={`Generation ${life.generation}`}>
            <div className="row">
              <h3>
                {life.generation}. {life.name}
              </h3>
              {life.death && <Badge>Dead</Badge>}
              <span className="small muted">
                {life.born !== null && `Born ${formatTime(life.born)}`}
                {life.death?.at != null && ` · died ${formatTime(life.death.at)}`}
              </span>
            </div>
            {life.ticks !== null && <Bar share={life.ticks / longest} />}
            <p className="small muted">{figuresOf(life)}</p>
            {life.death && <Written>{life.death.cause}</Written>}
            {life.alert && (
              <Notice tone="warn" title="It has hardly left its predecessor's playbook">
                <p>It may be following rules that it has not put to the test.</p>
              </Notice>
            )}
          </li>
        ))}
      </ol>
    </Card>
  );
}
