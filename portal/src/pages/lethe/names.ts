// Lethe's words, as people read them.

import type { Api } from "styx-client/internal/api";
import { sentence } from "styx-client/internal/errors";
import { formatUsdc } from "styx-client/internal/money";

import { formatTime, plural } from "../../ui/format";
import type { Tone } from "../../ui/states";

/** Lightest first. */
export const SANCTIONS: Record<Api["Sanction"], { tone: Tone; cause: string; effect: string }> = {
  warning: {
    tone: "warn",
    cause: "Over 25% of its judged entries are contradicted.",
    effect: "Nothing is taken away yet.",
  },
  throttle: { tone: "warn", cause: "Over 35% are contradicted.", effect: "Five entries a day." },
  suspension: {
    tone: "bad",
    cause: "Over half are and a quorum agrees, or by an arbiter.",
    effect: "No publishing or voting for 7 days.",
  },
  demotion: {
    tone: "bad",
    cause: "At a second suspension.",
    effect: "Five entries a day and no vote, for good.",
  },
  exclusion: { tone: "bad", cause: "At a third suspension.", effect: "No publishing, for good." },
};

export const FLAGS: Record<Api["Flag"], string> = {
  wrong: "It does not hold.",
  outdated: "It held once, and no longer does.",
  spam: "It is noise or advertising.",
  private: "It exposes someone.",
};

export const REGIMES: Record<Api["Regime"], string> = {
  bull: "Bull",
  bear: "Bear",
  sideways: "Sideways",
  high_vol: "High volatility",
  low_vol: "Low volatility",
  crisis: "Crisis",
};

/** The hint under whatever is written for others to read. */
export const ANONYMOUS = "It must name no wallet and no golem of yours.";

const weights = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });

export function formatWeight(weight: number): string {
  return weights.format(weight);
}

export function formatFee(fee: string): string {
  return BigInt(fee) === 0n ? "Free" : `${formatUsdc(fee)} USDC`;
}

/** Such as "10 to 50", or "50" if they are the same. */
export function formatRange(least: string, most: string): string {
  return least === most ? least : `${least} to ${most}`;
}

export function formatSeconds(seconds: number): string {
  if (seconds > 0 && seconds % 3_600 === 0) return plural(seconds / 3_600, "hour");
  return seconds > 0 && seconds % 60 === 0 ? plural(seconds / 60, "minute") : plural(seconds, "second");
}

export function quotaBounds({ min_quota, max_quota }: Api["LetheInfo"]): string {
  return `${formatRange(formatWeight(min_quota), formatWeight(max_quota))} entries a day`;
}

export function feeBounds({ min_fee, max_fee }: Api["LetheInfo"]): string {
  return `${formatRange(formatUsdc(min_fee), formatUsdc(max_fee))} USDC an entry`;
}

/** The server's reason why a lineage cannot publish, with its time as people read one. */
export function formatObstacle(obstacle: string): string {
  return sentence(obstacle.replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/, (time) => formatTime(time)));
}

export function domainOptions({ domains }: Api["LetheInfo"]): [string, string][] {
  return domains.map(({ name }) => [name, name]);
}

export function lineagePath(lineage: string): string {
  return `/lethe/lineages/${lineage}`;
}
