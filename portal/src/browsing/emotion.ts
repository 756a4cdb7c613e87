// Naming a feeling.

import type { Emotion } from "../records/types";

export const EMOTIONS = [
  "joy",
  "trust",
  "anticipation",
  "anger",
  "fear",
  "disgust",
  "sadness",
  "surprise",
] as const;

export const DOTS = 5;

const FLASHBULB_FROM = 0.8;
const SURPRISE_FROM = 0.8;
/** A feeling weaker than this has no name. */
const NAMED_FROM = 0.1;

export interface Feeling {
  name: (typeof EMOTIONS)[number];
  /** From 0 to 1. */
  intensity: number;
  flashbulb: boolean;
}

function nameOf({ pleasure, arousal, dominance }: Emotion): Feeling["name"] {
  if (pleasure >= 0) return arousal < 0 ? "anticipation" : dominance >= 0 ? "joy" : "trust";
  if (arousal >= 0) return dominance >= 0 ? "anger" : "fear";
  return dominance >= 0 ? "disgust" : "sadness";
}

/** `surprise` is that of the episode, or 0 for a mood. */
export function feelingOf(pad: Emotion, surprise = 0): Feeling | null {
  const intensity = Math.sqrt((pad.pleasure ** 2 + pad.arousal ** 2 + pad.dominance ** 2) / 3);
  const name = surprise > SURPRISE_FROM ? "surprise" : intensity < NAMED_FROM ? null : nameOf(pad);
  return name && { name, intensity, flashbulb: intensity > FLASHBULB_FROM };
}
