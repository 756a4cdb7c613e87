import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { Stage, eventually, repository } from "./support.js";

const init = (stage, name, owner = "alice") =>
  stage.golem(name, "init", "--owner-key", `${owner}.key`, "--name", name);
const contents = ({ hits }) => hits.map((hit) => hit.content);

function setBudget(stage, name, lines) {
  const file = `${name}/.golem/golem.toml`;
  writeFileSync(stage.path(file), stage.read(file).replace(/^\[budget].*/m, `$&\n${lines}`));
}

for (const [revision, mode] of [
  ["2026-07-28", { pin: "2026-07-28" }],
  ["2025-11-25", "legacy"],
]) {
  test(`a model keeps, corrects and forgets a memory, in revision ${revision}`, async (t) => {
    const stage = await Stage.open(t);
    await init(stage, "ada");
    const ada = await stage.mcp("ada", { mode, args: ["mcp", "--allow-selling"] });
    assert.equal(ada.getNegotiatedProtocolVersion(), revision);

    const manual = readFileSync(join(repository, "docs/mcp.md"), "utf8");
    for (const { name, description, inputSchema } of (await ada.listTools()).tools) {
      assert.ok(description.length > 40 && manual.includes(`\`${name}\``), name);
      assert.doesNotMatch(JSON.stringify(inputSchema), /\$ref|anyOf|"type":\[/, name);
    }

    const fields = { kind: "warning", domain: null, metadata: { seen: 3 } };
    const { id } = await ada.use("remember", { content: "Zephyr freezes on Sundays", ...fields });
    await ada.use("remember", { content: "Zephyr is deep" });
    const { hits } = await ada.use("recall", { query: "zephyr", kind: "warning" });
    assert.deepEqual([hits.length, hits[0].id, hits[0].metadata], [1, id, { seen: 3 }]);

    await ada.use("revise", { id, content: "Zephyr freezes at weekends", confidence: 0.8 });
    await ada.use("record_outcome", { id, outcome: "success", pnl: 12.5 });
    await ada.use("record_outcome", { id, outcome: "confirmed" });
    const { entry, history } = await ada.use("history", { id });
    assert.deepEqual([entry.confidence, history.pnl, history.confirmations], [0.8, 12.5, 1]);

    await ada.use("forget", { id });
    assert.deepEqual(contents(await ada.use("recall", { query: "zephyr" })), ["Zephyr is deep"]);
    await ada.use("backup");
    assert.equal((await ada.use("status")).backed_up, true);

    await assert.rejects(ada.use("forget", { id }), /was forgotten/);
    await assert.rejects(ada.use("remember", { contnet: "x" }), /contnet/);
    await assert.rejects(ada.use("remember", { content: "x", confidence: 85 }), /from 0 to 1/);
    await assert.rejects(ada.use("dream"), /no tool named dream/);
  });
}

test("an agent that speaks only MCP is heard by a sibling, and outlives a kill", async (t) => {
  const stage = await Stage.open(t);
  for (const name of ["ada", "bo"]) await init(stage, name);
  const [ada, bo] = [await stage.mcp("ada"), await stage.mcp("bo")];
  await ada.use("remember", { content: "The bridge is drained", kind: "warning" });
  await ada.use("remember", { content: "The bridge owes me", local: true });
  const heard = async () => contents(await bo.use("recall", { query: "bridge" }));
  await eventually("bo hears", async () => (await heard()).length > 0);
  await eventually("ada is backed up", async () => (await ada.use("status")).backed_up);
  ada.kill();

  await init(stage, "twin");
  await stage.golem("twin", "restore", "--golem", "ada");
  assert.equal((await stage.golem("twin", "recall", "bridge")).hits.length, 2);
  assert.deepEqual(await heard(), ["The bridge is drained"]);
});

test("memory works while Styx does not answer", async (t) => {
  const stage = await Stage.open(t);
  await init(stage, "ada");
  await stage.server.stop();
  const ada = await stage.mcp("ada");
  await ada.use("remember", { content: "Gas is cheap at dawn" });
  assert.deepEqual(contents(await ada.use("recall", { query: "gas" })), ["Gas is cheap at dawn"]);
  await assert.rejects(ada.use("backup"), /safe on this disk/);
  assert.equal((await ada.use("status")).backed_up, false);
  const loss = await ada.use("impermanent_loss", { ratio: 4 });
  assert.ok(
    Object.values(loss).some((value) => Math.abs(Math.abs(value) - 0.2) < 1e-9),
    JSON.stringify(loss),
  );
  await assert.rejects(
    ada.use("pool_measure", { pool: `0x${"1".repeat(40)}`, measure: "vpin" }),
    /CHAIN_URL/,
  );
});

test("a model trades within the owner's budget, and no further", async (t) => {
  const stage = await Stage.open(t);
  await init(stage, "ada");
  await init(stage, "eve", "other");
  const seller = await stage.mcp("eve", { args: ["mcp", "--allow-selling"] });
  const listings = [];
  for (const subject of ["gas", "bridges", "oracles"]) {
    const { id } = await seller.use("remember", { content: `The secret of ${subject}` });
    listings.push((await seller.use("market_sell", { ids: [id], title: subject, price_usdc: "0.30" })).id);
  }

  const ada = await stage.mcp("ada");
  const buy = (client, at, most = "100") =>
    client.use("market_buy", { id: listings[at], max_price_usdc: most });
  await assert.rejects(ada.use("market_sell"), /no tool named/);
  const [found] = (await ada.use("market_search", { query: "gas" })).listings;
  assert.deepEqual([found.id, found.title, found.price_usdc], [listings[0], "gas", "0.30"]);
  await assert.rejects(buy(ada, 0, "0.10"), /nothing was spent/);
  assert.equal((await buy(ada, 0)).cost_usdc, "0.30");
  assert.equal((await ada.use("recall", { query: "gas" })).hits[0].provenance, "marketplace");
  await assert.rejects(buy(ada, 1), /daily/);
  await ada.close();

  setBudget(stage, "ada", "daily = 5");
  const capped = await stage.mcp("ada", { args: ["mcp", "--max-spend", "0.50"] });
  const outcomes = await Promise.allSettled([buy(capped, 1), buy(capped, 2)]);
  assert.deepEqual(outcomes.map((it) => it.status).sort(), ["fulfilled", "rejected"]);
  assert.ok(Number((await capped.use("status")).may_spend_usdc) <= 0.2);
});

test("a cap lifts no budget", async (t) => {
  const stage = await Stage.open(t);
  await init(stage, "ada");
  setBudget(stage, "ada", "daily = 0\nbackups = 0");
  const ada = await stage.mcp("ada", { args: ["mcp", "--max-spend", "5"] });
  await ada.use("remember", { content: "Gas is cheapest at dawn" });
  await assert.rejects(ada.use("backup"), /budget/);
  await ada.close();
  assert.equal((await stage.golem("ada", "budget")).spent.total, "0");
});

test("a server that is running follows its golem to another Styx", async (t) => {
  const [stage, next] = [await Stage.open(t), await Stage.open(t)];
  await init(stage, "ada");
  delete stage.env.BARDO_STYX_URL;
  const ada = await stage.mcp("ada");
  await ada.use("backup");
  await stage.golem("ada", "owner", "move", next.env.BARDO_STYX_URL);
  await ada.use("remember", { content: "Said after the move" });
  await ada.use("backup");
  stage.env.BARDO_STYX_URL = next.env.BARDO_STYX_URL;
  await init(stage, "twin");
  assert.equal((await stage.golem("twin", "restore", "--golem", "ada")).entries, 1);
});

test("a model gives to Lethe only with the owner's leave, and another reads it there", async (t) => {
  const stage = await Stage.open(t, { STYX_LETHE_DELAY: "0s" });
  await init(stage, "ada");
  await init(stage, "eve", "other");
  const [ada, eve] = [await stage.mcp("ada"), await stage.mcp("eve")];
  const note = { content: "Gas is cheap on most weekends", domain: "gas", confidence: 0.8 };
  const ids = [(await ada.use("remember", note)).id];
  await assert.rejects(ada.use("lethe_publish", { ids }), /golem lethe on/);
  await ada.close();
  await stage.golem("ada", "lethe", "on");
  assert.equal((await (await stage.mcp("ada")).use("lethe_publish", { ids })).published.length, 1);

  let hits;
  const isFound = async () =>
    ({ hits } = await eve.use("lethe_search", { query: "cheap gas" })).hits.length > 0;
  await eventually("it is in Lethe", isFound);
  assert.equal(hits[0].content, note.content);
  await eve.use("lethe_vote", { id: hits[0].id, verdict: "confirmed" });
});

test("by the README's five commands, what is remembered on one machine is recalled on another", async (t) => {
  const stage = await Stage.open(t);
  const { stderr, stdout } = await stage.run("here", "golem", "init");
  writeFileSync(stage.path("code.txt"), /styx1\S{50,}/i.exec(stdout + stderr)[0]);
  await stage.run("there", "golem", "init", "--recovery-code", "code.txt");

  const host = JSON.parse(
    /^\{ ?"mcpServers".*$/m.exec(readFileSync(join(repository, "README.md"), "utf8"))[0],
  );
  // A host passes on few variables, so each home must know its server.
  delete stage.env.BARDO_STYX_URL;
  const here = await stage.mcp("here", host.mcpServers.golem);
  await here.use("remember", { content: "The staging database is called nimbus" });
  await here.close();
  const there = await stage.mcp("there", host.mcpServers.golem);
  assert.match(contents(await there.use("recall", { query: "staging database" }))[0], /nimbus/);
});
