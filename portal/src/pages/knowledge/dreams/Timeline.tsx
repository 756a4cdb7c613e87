// This generation's dreams, newest first.

import { Moon } from "lucide-react";
import { useCallback, useState, type ReactNode } from "react";

import type { Dreamt } from "../../../opening/past";
import type { Dream } from "../../../records/life";
import { formatCount, formatShare, formatTime, plural } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Badge, Empty } from "../../../ui/states";
import { useAnswer, useOpened, useRows, type Question } from "../answer";
import { EntryLink, FoldedLinks, Mention } from "../EntryLinks";
import { Bar, SeverityBadge } from "../labels";

const PAGE = 10;
/** What each part of a dream has room for. An intensive one has twice as much. */
const ROOM = { replay: 9, imagination: 7, consolidation: 4 };

export function Timeline(): ReactNode {
  const [[most, setMost], { dreams: total, state }] = [useState(PAGE), useOpened().summary];
  const question: Question<Dreamt[]> = useCallback((shelf) => shelf.dreams(most), [most]);
  const [dreams, sleep] = [useAnswer(question), state?.snapshot?.sleep];
  return (
    <Card title="Dreams" actions={<span className="small muted">{plural(total, "dream")} in this life</span>}>
      {sleep && sleep.threshold > 0 && (
        <dl className="levels small">
          <div>
            <dt>Sleep pressure</dt>
            <dd>
              <Bar share={sleep.pressure / sleep.threshold} /> {sleep.pressure.toFixed(1)} of{" "}
              {formatCount(sleep.threshold)}
            </dd>
          </div>
        </dl>
      )}
      {dreams?.length === 0 && (
        <Empty icon={Moon} title="There is no dream to show">
          <p>A running golem dreams once it is tired, and has new episodes to replay.</p>
        </Empty>
      )}
      <ol className="timeline">
        {dreams?.map(({ id, dream }) =>
          dream ? (
            <Page key={id} dream={dream} />
          ) : (
            <li key={id} className="muted">
              This dream is not in a form that this portal knows.{" "}
              <EntryLink id={id}>Open its entry</EntryLink>
            </li>
          ),
        )}
      </ol>
      {total > most && (
        <button type="button" onClick={() => setMost(most + PAGE)}>
          Show older dreams
        </button>
      )}
    </Card>
  );
}

function Page({ dream }: { dream: Dream }): ReactNode {
  const { cycle, tick, at, intensive, replayed, imagined, staged, rehearsed, quality } = dream;
  const rows = useRows(rehearsed.map(({ entry }) => entry));
  const part = (name: string, filled: number, room: number, words: string) => (
    <div>
      <dt>{name}</dt>
      <dd>
        <Bar share={filled / (intensive ? 2 * room : room)} /> {words}
      </dd>
    </div>
  );
  return (
    <li className="stack tight" aria-label={`Dream ${cycle}`}>
      <div className="row">
        <h3>Dream {formatCount(cycle)}</h3>
        {intensive && <Badge tone="warn">Intensive</Badge>}
        <span className="small muted">
          Tick {formatCount(tick)} · {formatTime(at)} · quality {formatShare(quality)}
        </span>
      </div>
      <dl className="levels small">
        {part("Replay", replayed.length, ROOM.replay, plural(replayed.length, "episode"))}
        {part("Imagination", imagined, ROOM.imagination, plural(imagined, "idea"))}
        {part(
          "Consolidation",
          staged.length,
          ROOM.consolidation,
          plural(staged.length, "hypothesis", "hypotheses"),
        )}
      </dl>
      <ul className="entry-links">
        {rehearsed.map(({ entry, severity }, place) => (
          <li key={place}>
            <span className="muted">Rehearsed</span>
            <SeverityBadge severity={severity} />
            <Mention id={entry} rows={rows} />
          </li>
        ))}
      </ul>
      {replayed.length > 0 && <FoldedLinks summary="What it replayed" ids={replayed} />}
    </li>
  );
}
