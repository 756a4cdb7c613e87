import type { ReactNode } from "react";

import type { Emotion } from "../../../records/types";
import { formatWord } from "../../../ui/format";
import { formatEmotion, formatLevel } from "../labels";

export const AXES = ["pleasure", "arousal", "dominance"] as const;

const RADIUS = 70;

/** Where a level stands on an axis: -1 is at the centre, and 1 on the rim. */
function pointOf(axis: number, level: number): [number, number] {
  const [angle, reach] = [(2 * Math.PI * axis) / AXES.length, (RADIUS * (level + 1)) / 2];
  return [reach * Math.sin(angle), -reach * Math.cos(angle)];
}

/** A mood on its three axes. The dashed ring is 0. */
export function Dial({ mood }: { mood: Emotion }): ReactNode {
  return (
    <svg className="dial" viewBox="-140 -104 280 182" role="img" aria-label={formatEmotion(mood)}>
      <circle r={RADIUS} />
      <circle r={RADIUS / 2} strokeDasharray="3 3" />
      <polygon points={AXES.map((name, axis) => pointOf(axis, mood[name]).join()).join(" ")} />
      {AXES.map((name, axis) => {
        const [[x, y], [cx, cy]] = [pointOf(axis, 1), pointOf(axis, mood[name])];
        const [left, top] = axis === 0 ? [0, y - 21] : [x * 1.68, y + 6];
        return (
          <g key={name}>
            <line x2={x} y2={y} />
            <circle cx={cx} cy={cy} r={4} style={{ fill: `var(--series-${axis + 1})`, stroke: "none" }} />
            <text x={left} y={top}>
              {formatWord(name)}
              <tspan x={left} dy={14}>
                {formatLevel(mood[name])}
              </tspan>
            </text>
          </g>
        );
      })}
    </svg>
  );
}
