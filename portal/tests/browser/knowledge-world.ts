// A lineage that has lived: ada learned and died, and her heir bo goes on from what she left.

import { writeFileSync } from "node:fs";
import { expect, vi } from "vitest";

import { startNode } from "../support/node";
import { seeded } from "../support/random";
import type { Styx } from "../support/styx";
import { importing } from "./vault-golem";

export const HTML = `<img src="/lure" onerror="alert(1)">`;

const DAY_MS = 86_400_000;

/** Situations, with what usually follows each, and what follows otherwise. */
const HABITS = [
  ["swaps", "gas high", "swap", "slippage", -14],
  ["swaps", "deep pool", "split order", "good fill", 19],
  ["lending", "utilisation high", "withdraw", "exit delayed", -22],
  ["lending", "rate rising", "supply", "yield earned", 26],
  ["liquidity", "narrow range", "rebalance", "fees earned", 17],
  ["liquidity", "volume spike", "hold", "range exit", -11],
] as const;

function report(styx: Styx, name: string, episodes: object[]) {
  writeFileSync(styx.path("episodes.jsonl"), episodes.map((one) => JSON.stringify(one)).join("\n"));
  return styx.golem(name, "episode", "--file", "episodes.jsonl");
}

/** Reports episodes of those habits, the same for the same seed, and lets the golem live through them. */
async function live(styx: Styx, name: string, seed: number, habits: readonly (typeof HABITS)[number][]) {
  const next = seeded(seed);
  const episodes = Array.from({ length: 20 * habits.length }, (_, at) => {
    const [domain, signal, action, outcome, usual] = habits[at % habits.length];
    const holds = next() < 0.55;
    const pnl = Math.round(100 * (holds ? usual * (0.5 + next()) : 4 * next() - 1)) / 100;
    return holds
      ? { domain, signals: [signal], action, outcome, pnl, regime: "sideways" }
      : { domain, signals: ["calm market"], outcome: "uneventful", pnl, regime: "sideways" };
  });
  await report(styx, name, episodes);
  await styx.run(name, "run", "--ticks", "100", "--interval", "0");
}

export function link(source: string, relationship: string, target: string, weight: number, domain: string) {
  return {
    content: `${source} ${relationship} ${target}`,
    kind: "causal_link",
    domain,
    causal_link: { source: { label: source }, target: { label: target }, relationship, weight },
  };
}

const warning = (content: string, fields: object) => ({
  content,
  kind: "warning",
  domain: "lending",
  confidence: 0.8,
  warning: fields,
});

const WRITTEN = [
  warning("The oracle lags in a crash", { severity: "medium" }),
  warning("Morpho is 93% used, and a full exit may not fit", { severity: "critical", trigger: "probe" }),
  warning("A bridge was paused", { severity: "high", resolved_at: "2026-01-05T00:00:00Z" }),
  warning("Dust is left after each withdrawal", { severity: "low" }),
  link("ETH volatility", "causes", "Gas_High", 0.9, "swaps"),
  link("ETH volatility", "causes", "volume spike", 0.7, "liquidity"),
  link("ETH volatility", "correlates", "utilisation high", 0.5, "lending"),
  link("deep pool", "inhibits", "slippage", 0.8, "swaps"),
  link("utilisation high", "causes", "rate rising", 0.85, "lending"),
  link("narrow range", "correlates", "range exit", 0.4, "liquidity"),
  {
    content: "Closed the ETH/USDC position as it left its range",
    kind: "episode",
    domain: "liquidity",
    created_at: new Date(Date.now() - 3 * DAY_MS).toISOString(),
    emotion: { pleasure: 0.9, arousal: 0.85, dominance: 0.8 },
    episode: {
      type: "action",
      tick: 41,
      market: { regime: "high_vol", readings: { eth_usd: 3245, gas_gwei: 0.85 } },
      action: {
        description: "Remove liquidity",
        tools: ["get_position"],
        reasoning: "The price fell through",
      },
      outcome: { description: "Out before the worst", success: true, pnl: 47.2, gas: 0.92 },
      reflection: { counterfactual: "Two ticks sooner was possible", surprise: 0.3 },
    },
  },
];

function change(styx: Styx, file: string, how: (text: string) => string) {
  writeFileSync(styx.path(file), how(styx.read(file)));
}

export async function raise(styx: Styx) {
  await styx.init("ada");
  await importing(styx, "ada", WRITTEN);
  for (const seed of [11, 12]) await live(styx, "ada", seed * 7_919, HABITS.slice(0, 4));
  const lastWords = ["--cause", "Out of funds", "--advice", "Mind the gas", "--recommend", "A bolder one"];
  await styx.golem("ada", "die", ...lastWords);

  // What its persona asks of it waits for review. What its owner adds does not.
  writeFileSync(styx.path("persona.md"), "## Voice\n\n- Say how sure I am.\n");
  await styx.init("bo", "--inherit", "ada", "--persona", "persona.md");
  change(styx, "bo/golem.toml", (text) => text.replace("[life]", '[life]\nreview = "owner"'));
  const limits = "# Limits\n\n- Swap only while gas is under 2 USD\n- Split evenly\n\n";
  change(styx, "bo/PLAYBOOK.md", (text) => limits + text);
  await live(styx, "bo", 14 * 7_919, HABITS);
  await styx.golem("bo", "self", "add", "curator", "Wait for fresh evidence before I believe a pattern.");
  // Too few to be believed yet, and enough to be dreamt of.
  const rare = { domain: "lending", signals: ["oracle stale"], outcome: "liquidation", pnl: -90 };
  await report(styx, "bo", [rare, rare, rare]);
  await styx.golem("bo", "life", "dream");
  await live(styx, "bo", 15 * 7_919, HABITS);
  change(styx, "bo/PLAYBOOK.md", (text) => text.replace("2 USD", "3 USD").replace("Split evenly", HTML));
  await styx.golem("bo", "backup");
}

/** A Sleepwalker that was last `lead` blocks behind its chain. */
export async function sleepwalk(styx: Styx, name: string, lead: number) {
  await styx.init(name, "--phenotype", "sleepwalker");
  const node = await startNode(lead);
  change(styx, `${name}/golem.toml`, (text) => text.replace("[chain]", `[chain]\nurl = "${node.url}"`));
  const run = styx.run(name, "run", "--interval", "0.1");
  try {
    const lag = async () => expect((await styx.golem(name, "life")).chain?.chain_blocks_behind).toBe(lead);
    await vi.waitFor(lag, { timeout: 30_000, interval: 200 });
  } finally {
    run.child.kill();
    await run.finally(node.stop);
  }
  // A life is recorded when it has news.
  await report(styx, name, [{ text: "Nothing happened" }]);
  await styx.run(name, "run", "--ticks", "1", "--interval", "0");
}
