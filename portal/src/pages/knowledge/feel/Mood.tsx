// How a golem feels, and has felt.

import type { ReactNode } from "react";

import { feelingOf } from "../../../browsing/emotion";
import { cut } from "../../../records/lenient";
import type { Affect, MoodPoint, Snapshot } from "../../../records/life";
import { Chart } from "../../../ui/Chart";
import { formatCount, formatShare, formatTime, formatWord, plural } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { useOpened, useRows } from "../answer";
import { EntryLinks } from "../EntryLinks";
import { Bar, FeelingTag } from "../labels";
import { LeftOut, Unreadable } from "../WithState";
import { AXES, Dial } from "./Dial";

/** What a tooltip has room for. */
const TRIGGER_CHARACTERS = 70;

const DREADS = [
  ["economic_anxiety", "Sets in once half its means are spent."],
  ["epistemic_vertigo", "Sets in once under half its predictions come true."],
  ["stochastic_dread", "Follows its chance of dying within 2,000 ticks."],
] as const;

export function Mood({ snapshot: { affect, moods } }: { snapshot: Snapshot }): ReactNode {
  const { entries } = useOpened().summary;
  const triggers = moods.items.flatMap(({ trigger }) => trigger ?? []).reverse();
  return (
    <>
      {affect ? <Present affect={affect} /> : <Unreadable what="Its mood" />}
      <LeftOut list={moods} what="mood's history" />
      {(moods.items.length > 0 || !moods.isPartial) && <Past moods={moods.items} triggers={triggers} />}
      {triggers.length > 0 && entries > 0 && (
        <Card title="What moved it" actions={<span className="small muted">Newest first</span>}>
          <EntryLinks ids={triggers} />
        </Card>
      )}
    </>
  );
}

function Present({ affect }: { affect: Affect }): ReactNode {
  const feeling = feelingOf(affect.mood);
  const strain = affect.strain > 0 && (
    <span className="small muted">{plural(affect.strain, "tick")} of distress</span>
  );
  return (
    <div className="halves even">
      <Card
        title="Mood"
        actions={feeling ? <FeelingTag feeling={feeling} /> : <span className="small muted">Calm</span>}
      >
        <Dial mood={affect.mood} />
      </Card>
      <Card title="Mortality emotions" actions={strain}>
        {DREADS.map(([name, note]) => (
          <div key={name} className="stack tight">
            <div className="row spread">
              {formatWord(name)} <span className="figure">{formatShare(affect[name])}</span>
            </div>
            <Bar share={affect[name]} />
            <p className="small muted">{note}</p>
          </div>
        ))}
      </Card>
    </div>
  );
}

function Past({ moods, triggers }: { moods: MoodPoint[]; triggers: string[] }): ReactNode {
  const rows = useRows(triggers);
  const axis = {
    heading: "When",
    labels: moods.map(
      ({ tick, at, mood }) =>
        `Tick ${formatCount(tick)}, ${formatTime(at)}: ${feelingOf(mood)?.name ?? "calm"}`,
    ),
    scale: { places: moods.map(({ tick }) => tick), nameOf: formatCount },
    remarks: moods.map(
      ({ trigger }) => trigger && cut(rows?.get(trigger)?.excerpt ?? "An episode", TRIGGER_CHARACTERS),
    ),
  };
  return (
    <Chart
      title="Mood over time"
      note="By tick. A dot is where an episode moved it"
      blank="Its mood has not moved yet."
      unit="level"
      axis={axis}
      series={AXES.map((name) => ({ name: formatWord(name), values: moods.map(({ mood }) => mood[name]) }))}
    />
  );
}
