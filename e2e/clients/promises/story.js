// What happens in a world before it is frozen. It should leave a sample of all that the programs store.

import assert from "node:assert/strict";
import { appendFileSync, copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { eventually, repository } from "../support.js";
import { PAIR } from "./stand-ins.js";

export const [ADA, BO, CY, DEE, SOL] = ["ann/ada", "ann/bo", "ann/cy", "ben/dee", "cat/sol"];

export const born = (world, golem, ...args) =>
  world.golem(golem, "init", "--name", golem.split("/")[1], ...args);

async function remember(world, golem, text, ...args) {
  return (await world.golem(golem, "remember", text, ...args)).id;
}

async function live(world, golem) {
  const bad = { domain: "swaps", signals: ["thin book"], outcome: "slippage", pnl: -9 };
  const good = { domain: "swaps", signals: ["deep book"], outcome: "a fill", pnl: 1 };
  const episodes = Array.from({ length: 24 }, (_, place) => JSON.stringify(place % 3 ? good : bad));
  writeFileSync(world.path("episodes.jsonl"), episodes.join("\n"));
  await world.golem(golem, "episode", "--file", "episodes.jsonl");
  await world.run(golem, "golem", "run", "--ticks", "5", "--interval", "0");
  await world.golem(golem, "life", "curate");
  await world.golem(golem, "life", "dream");
}

/** Ada writes a record of each type, and dies. Her owner then revokes her, and changes the root. */
async function firstGeneration(world, known) {
  const ada = (...args) => world.golem(ADA, ...args);
  writeFileSync(world.path("persona.md"), "# Ada\n\nA careful lender, who distrusts weekends.\n");
  await born(world, ADA, "--persona", "persona.md");
  writeFileSync(world.path(`world/${ADA}/PLAYBOOK.md`), "# Playbook\n\n- Check an oracle's age first.\n");
  const warning = ["--kind", "warning", "--domain", "lending", "--confidence", "0.9", "--tag", "oracle"];
  const oracle = await remember(world, ADA, "The Zephyr oracle freezes on Sundays", ...warning);
  const metadata = '{"wei": 123456789012345678901234567890, "note": "naïve ☃"}';
  const gas = await remember(
    world,
    ADA,
    "Gas is cheapest at dawn",
    "--metadata",
    metadata,
    "--regime",
    "bull",
  );
  await remember(world, ADA, "My spare key is under the mat", "--local");
  await ada(
    "edit",
    gas,
    "--content",
    "Gas is cheapest before dawn",
    "--confidence",
    "0.7",
    "--reason",
    "seen",
  );
  await ada("validate", oracle, "confirmed", "--evidence", gas);
  await ada("outcome", oracle, "success", "--pnl", "12.5");
  await ada("forget", await remember(world, ADA, "Bridges never fail"));
  await ada("models", "report", "inversion", "--decision", "weekend loan", "--quality", "0.8");
  await live(world, ADA);
  await ada("index");
  await ada("backup");
  await ada("vault", "put", "persona.md");
  await ada("credit", "add", "3");
  await ada(
    "die",
    "--cause",
    "her wallet ran dry",
    "--advice",
    "Trust no stale price",
    "--recommend",
    "a lender",
  );
  known.entry = oracle;

  await born(world, "ann/eve");
  await ada("owner", "revoke", "eve");
  await ada("owner", "rekey");
}

/** Bo inherits, and leaves a bundle with a delta after it. Cy is his sister. */
async function secondGeneration(world, known) {
  const bo = (...args) => world.golem(BO, ...args);
  await born(world, BO, "--inherit", "ada", "--searchable");
  await born(world, CY);
  await live(world, BO);
  await bo("self", "add", "curator", "Weigh weekends apart from weekdays");
  await bo("say", "the Zephyr oracle", "--draft");
  known.prediction = (await bo("predict", "--domain", "swaps", "--signal", "thin book")).id;
  await bo("index");
  await bo("backup");
  await remember(world, BO, "The Nimbus bridge is being drained", "--kind", "warning", "--confidence", "0.9");
  await bo("sync");
  await bo("augment", "Should I use the Nimbus bridge?");
  await world.golem(CY, "sync");
  await bo("owner", "withdraw", "1");
}

/** Sol follows a chain with a sandwich on it, and lists what she finds. */
async function watching(world) {
  const library = join(repository, "scripts/lib/pool-logs.sh");
  const { stdout } = await world.tool("bash", "-c", 'source "$0" && pool_logs', library);
  world.standIns.logs = stdout.trim().split("\n").map(JSON.parse);
  await born(world, SOL, "--phenotype", "sleepwalker");
  const strategy = `## Watch\n- ${PAIR} GEM/USDX, decimals 3/3\n## Chain\n- from block: 1\n- window: 2 hours\n`;
  appendFileSync(world.path(`world/${SOL}/STRATEGY.md`), strategy);
  await eventually("Sol had listed a finding", async () => {
    await world.run(SOL, "golem", "run", "--ticks", "5", "--interval", "0.1");
    return (await world.golem(SOL, "market", "listings")).items.length > 0;
  });
}

/** Dee buys each kind of listing from Bo, by each delivery. She has no allowance, so she pays by x402. */
async function trade(world, known) {
  const [bo, dee] = [BO, DEE].map(
    (golem) =>
      (...args) =>
        world.golem(golem, "market", ...args),
  );
  const sell = async (title, price, ...args) =>
    (await bo("sell", "--title", title, "--price", price, ...args)).listing.id;
  await born(world, DEE);
  await world.golem(DEE, "owner", "allowance", "dee", "0");
  writeFileSync(world.path(`world/${DEE}/golem.toml`), "[budget]\ntop_up = 0\n");
  writeFileSync(world.path("notes.txt"), "Narrow ranges earn more in quiet markets.\n");
  const archive = await sell("How a lender died", "0.05", "--death-archive");
  const entries = await sell("Lending pitfalls", "0.2", "--grimoire", "--only-domain", "lending", "--embed");
  const direct = await sell("Ranges", "0.2", "notes.txt", "--delivery", "direct");
  await sell("Ranges in brief", "0.15", "notes.txt", "--tier-of", direct, "--tier", "brief");
  await bo("bond", "0.1");
  await dee("buy", archive);
  await dee(
    "review",
    archive,
    "--accuracy",
    "5",
    "--actionability",
    "4",
    "--novelty",
    "3",
    "--text",
    "Sound",
  );
  await dee("buy", entries);
  await dee("dispute", entries, "--claim", "It is in the archive too");
  await bo("answer", (await dee("disputes")).items[0].purchase.id, "The preview says so");
  const buying = dee("buy", direct);
  await eventually("Dee had paid for the direct listing", async () => (await bo("sales")).items.length === 3);
  await bo("deliver");
  await buying;
  known.bought = [archive, entries, direct];
}

async function commons(world, known) {
  const lethe = (golem, ...args) => world.golem(golem, "lethe", ...args);
  const notes = [
    "The Cinder vault's withdrawal queue is slow to clear",
    "Lending pools can never be drained",
  ];
  await lethe(BO, "on");
  for (const note of notes) {
    await lethe(BO, "publish", await remember(world, BO, note, "--kind", "warning", "--domain", "yield"));
  }
  const published = async () =>
    (await lethe(BO, "entries")).items.filter((entry) => entry.state === "published");
  await eventually("Lethe had both notes", async () => (await published()).length === notes.length);
  const entries = await published();
  const [sound, unsound] = notes.map(
    (note) => entries.find((entry) => JSON.stringify(entry).includes(note)).id,
  );
  await lethe(DEE, "register");
  await lethe(DEE, "ask", "Is the Cinder vault's withdrawal queue slow?", "--limit", "1");
  await lethe(DEE, "confirm", sound);
  for (const golem of [DEE, SOL]) await lethe(golem, "flag", unsound);
  await lethe(BO, "appeal", "None has been yet", "--entry", unsound);
  const proposal = await lethe(BO, "propose", "yield", "--quota", "20", "--reason", "Too much noise");
  await lethe(DEE, "vote", proposal.id, "no");
  await lethe(BO, "subscribe", `${world.standIns.url}/pulse`);
  await world.golem(BO, "sync");
  known.note = notes[0];
}

/** An account that is erased, an invitation, and what an operator sets. */
async function administration(world) {
  await born(world, "dan/fay");
  await world.golem("dan/fay", "owner", "erase", "--yes");
  await world.operator("admin", "invite");
  await world.operator("admin", "regime", "calm_bull");
}

/** Returns the ids and the words that the frozen world is asked about. */
export async function tellStory(world) {
  const known = {};
  for (const chapter of [firstGeneration, secondGeneration, watching, trade, commons, administration]) {
    await chapter(world, known);
  }
  return known;
}

/** With the server stopped, Cy seals what she cannot send. She then gets a value for every setting. */
export async function leaveQueue(world) {
  const unreached = (...args) => assert.rejects(world.golem(CY, ...args), { code: 75 });
  await remember(world, CY, "The Quartz keeper sleeps through holidays");
  await unreached("backup");
  await unreached("vault", "put", "notes.txt");
  assert.ok(readdirSync(world.path(`world/${CY}/queue`)).length >= 2);
  copyFileSync(join(import.meta.dirname, "golem.toml"), world.path(`world/${CY}/golem.toml`));
}
