// How the parts of an entry, and of a state, are put in words.

import { Zap } from "lucide-react";
import type { ReactNode } from "react";

import { stands } from "../../browsing/catalogue";
import { DOTS, type Feeling } from "../../browsing/emotion";
import type { Row } from "../../opening/views";
import type { Severity } from "../../records/particulars";
import type { Emotion } from "../../records/types";
import { formatPnl, formatWord } from "../../ui/format";
import { Badge, type Tone } from "../../ui/states";
import { useSession } from "../../visit/context";
import { KindBadge } from "../shared/KindBadge";

const SEVERITIES: Record<Severity, Tone> = { low: "info", medium: "warn", high: "bad", critical: "bad" };
const PHASES = new Map<string, Tone>([
  ["thriving", "good"],
  ["stable", "info"],
  ["conservation", "warn"],
  ["declining", "warn"],
  ["terminal", "bad"],
]);

export function SeverityBadge({ severity }: { severity: Severity }): ReactNode {
  return <Badge tone={SEVERITIES[severity]}>{formatWord(severity)}</Badge>;
}

export function PhaseBadge({ phase }: { phase: string }): ReactNode {
  return <Badge tone={PHASES.get(phase)}>{formatWord(phase)}</Badge>;
}

/** What an entry is, and how it stands if that is not as usual. */
export function Standing({ row }: { row: Row }): ReactNode {
  const [{ kind, status, warning }, now] = [row, useSession().now()];
  const unusual = status !== "active" && <Badge>{formatWord(status)}</Badge>;
  if (!warning) {
    return (
      <>
        <KindBadge kind={kind} />
        {unusual}
      </>
    );
  }
  const isStanding = stands(row, now);
  return (
    <>
      <Badge tone={isStanding ? SEVERITIES[warning.severity] : undefined}>
        {formatWord(warning.severity)} warning
      </Badge>
      {unusual || (!isStanding && <Badge>{warning.resolved_at === null ? "Expired" : "Resolved"}</Badge>)}
    </>
  );
}

export function FeelingTag({ feeling: { name, intensity, flashbulb } }: { feeling: Feeling }): ReactNode {
  const dots = Math.ceil(intensity * DOTS);
  return (
    <span className="feeling">
      {formatWord(name)}
      <span className="dots" role="img" aria-label={`Intensity ${dots} of ${DOTS}`}>
        {Array.from({ length: DOTS }, (_, at) => (
          <i key={at} className={at < dots ? "lit" : undefined} />
        ))}
      </span>
      {flashbulb && <Zap role="img" aria-label="Flashbulb memory" />}
    </span>
  );
}

export function Pnl({ pnl }: { pnl: number }): ReactNode {
  return <span className={`figure ${pnl < 0 ? "loss" : "gain"}`}>{formatPnl(pnl)}</span>;
}

/** A share from 0 to 1, beside which the same is said in words. It is filled from `from`. */
export function Bar({ share, from = 0 }: { share: number; from?: number }): ReactNode {
  const to = Math.min(Math.max(share, 0), 1);
  return (
    <span className="bar" aria-hidden>
      <span style={{ marginLeft: `${100 * Math.min(from, to)}%`, width: `${100 * Math.abs(to - from)}%` }} />
    </span>
  );
}

/** From -1 to 1. */
export function formatLevel(level: number): string {
  return (Math.round(level * 100) / 100 + 0).toFixed(2).replace("-", "−");
}

export function formatEmotion({ pleasure, arousal, dominance }: Emotion): string {
  return `Pleasure ${formatLevel(pleasure)}, arousal ${formatLevel(arousal)}, dominance ${formatLevel(dominance)}`;
}
