// How the parts of an entry are put in words.

import type { ReactNode } from "react";

import type { Emotion, Kind } from "../../../styx/records/types";
import { formatWord } from "../../../ui/format";
import { Badge, type Tone } from "../../../ui/states";

const TONES: Partial<Record<Kind, Tone>> = { warning: "warn", heuristic: "good", insight: "info" };

export function KindBadge({ kind }: { kind: Kind }): ReactNode {
  return <Badge tone={TONES[kind]}>{formatWord(kind)}</Badge>;
}

export function formatConfidence(confidence: number): string {
  return `${Number((confidence * 100).toFixed(1))}%`;
}

export function formatEmotion({ pleasure, arousal, dominance }: Emotion): string {
  return `Pleasure ${pleasure.toFixed(2)}, arousal ${arousal.toFixed(2)}, dominance ${dominance.toFixed(2)}`;
}
