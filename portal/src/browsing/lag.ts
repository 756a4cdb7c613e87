// How far a Sleepwalker is behind its chain.

import type { Perception } from "../records/life";

export interface Lag {
  light: "green" | "amber" | "red";
  words: string;
}

/** `null` for a golem that follows no chain. */
export function lagOf(chain: Perception | null): Lag | null {
  if (!chain) return null;
  const blocks = chain.chain_blocks_behind;
  const behind = `${blocks.toLocaleString("en")} ${blocks === 1 ? "block" : "blocks"} behind`;
  if (chain.stale) return { light: "red", words: `Syncing, ${behind}` };
  return blocks > 0 ? { light: "amber", words: behind } : { light: "green", words: "In step with its chain" };
}
