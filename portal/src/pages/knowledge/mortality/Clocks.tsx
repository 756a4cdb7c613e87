// The three clocks, and the vitality that they come to.

import type { ReactNode } from "react";
import { formatUsdc } from "styx-client/internal/money";

import type { Snapshot } from "../../../records/life";
import { formatCount, formatShare, formatTime, formatWord, plural } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Notice } from "../../../ui/states";
import { Written } from "../../../ui/values";
import { PhaseBadge } from "../labels";
import { Unreadable } from "../WithState";

/** How far ahead the stochastic clock is read, as a golem's dread reads it. */
const HORIZON_TICKS = 2_000;
const ARC = "M 8 52 A 42 42 0 0 1 92 52";

/** `share` is null for a clock that is off. */
function Gauge({
  name,
  share,
  children,
}: {
  name: string;
  share: number | null;
  children: ReactNode;
}): ReactNode {
  const tone = share === null || share >= 0.5 ? "" : share >= 0.3 ? "warn" : "bad";
  return (
    <div className={`gauge ${tone}`} role="group" aria-label={name}>
      <svg viewBox="0 0 100 58" role="img" aria-label={share === null ? "Off" : formatShare(share)}>
        <path d={ARC} />
        {Boolean(share) && (
          <path d={ARC} className="filled" pathLength={1} strokeDasharray={`${share ?? 0} 2`} />
        )}
        <text x={50} y={50}>
          {share === null ? "Off" : formatShare(share)}
        </text>
      </svg>
      <h3>{name}</h3>
      <p className="small muted">{children}</p>
    </div>
  );
}

export function Clocks({ snapshot: { mortality, tick } }: { snapshot: Snapshot }): ReactNode {
  if (!mortality) return <Unreadable what="Its mortality" />;
  const { mortal, means, economic, epistemic, senescent_ticks, hazard, vitality, phase, death } = mortality;
  const note = death
    ? "As it died"
    : mortal
      ? "A clock that runs out ends its life"
      : "They do not end its life";
  return (
    <>
      {death && (
        <Notice tone="info" title={`It died on ${formatTime(death.at)}`}>
          <Written>{death.cause}</Written>
          {death.phase !== "done" && (
            <p>When this was recorded, its next step was: {formatWord(death.phase)}.</p>
          )}
        </Notice>
      )}
      <Card title="Clocks" actions={<span className="small muted">{note}</span>}>
        <div className="gauges">
          <Gauge name="Economic" share={means && economic}>
            {means
              ? `${formatUsdc(means.remaining)} USDC left, of which ${formatUsdc(means.reserve)} is its reserve`
              : "It has no means to count"}
          </Gauge>
          <Gauge name="Epistemic" share={epistemic}>
            Of its recent predictions came true
            {senescent_ticks > 0 && `. Too few for ${plural(senescent_ticks, "tick")}`}
          </Gauge>
          <Gauge name="Stochastic" share={(1 - hazard) ** HORIZON_TICKS}>
            To last {formatCount(HORIZON_TICKS)} more ticks
            {hazard > 0 && `, at a hazard of 1 in ${formatCount(Math.round(1 / hazard))} each`}
          </Gauge>
          <Gauge name="Vitality" share={vitality}>
            <PhaseBadge phase={phase} /> for {plural(Math.max(tick - mortality.phase_since, 0), "tick")}.
            Survival pressure is {formatShare(1 - vitality)}
          </Gauge>
        </div>
      </Card>
    </>
  );
}
