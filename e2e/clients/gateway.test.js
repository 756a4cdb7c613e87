import Anthropic from "@anthropic-ai/sdk";
import assert from "node:assert/strict";
import { test } from "node:test";
import OpenAI from "openai";

import { startProvider } from "./provider.js";
import { Stage } from "./support.js";

const FACT = "Gas on Base is cheapest at dawn";
const KEY = "sk-the-users-own";
const system = { role: "system", content: "Be brief." };
const user = (content) => ({ role: "user", content });

async function open(t, initArgs, ...args) {
  const [stage, provider] = [await Stage.open(t), await startProvider(t)];
  await stage.golem("ada", "init", ...initArgs);
  await stage.golem("ada", "remember", FACT, "--confidence", "0.9");
  await stage.golem("ada", "remember", "Gas money is under the mat", "--local");
  await stage.golem("ada", "sync");
  const places = ["--listen", "127.0.0.1:0", "--openai", `${provider.url}/v1`, "--anthropic", provider.url];
  const gateway = await stage.start("golem", ["gateway", ...places, ...args], stage.envOf("ada"));
  const url = stage.read("ada/.golem/gateway.url");
  const openai = new OpenAI({ baseURL: `${url}/v1`, apiKey: KEY, maxRetries: 0 });
  /** The reply's headers, and what the provider was asked. */
  const ask = async (messages) => {
    const { response } = await openai.chat.completions.create({ model: "large", messages }).withResponse();
    return { ...Object.fromEntries(response.headers), ...provider.asked.at(-1) };
  };
  return { stage, provider, gateway, url, openai, ask };
}

test("context follows the system prompt in each dialect, and all else passes as it is", async (t) => {
  const { provider, gateway, url, openai, ask } = await open(t, [], "--patience", "60");
  const question = user("When is gas cheap?");
  const block = `<oracle_context>\n<memory kind="insight" from="self" confidence="0.90">${FACT}</memory>\n</oracle_context>`;

  const chat = await ask([system, question]);
  assert.deepEqual(chat.body.messages, [{ ...system, content: `Be brief.\n\n${block}` }, question]);
  assert.deepEqual(
    [chat.headers.authorization, chat["x-styx-context"], chat["x-actual-cost"], chat["x-styx-cost"]],
    [`Bearer ${KEY}`, "added", "0.01", "0.00"],
  );
  await openai.responses.create({ model: "large", input: question.content });
  assert.equal(provider.asked.at(-1).body.instructions, block);
  const cached = { type: "text", text: "Be brief.", cache_control: { type: "ephemeral" } };
  const anthropic = new Anthropic({ baseURL: url, apiKey: KEY, maxRetries: 0 });
  await anthropic.messages.create({ model: "large", max_tokens: 9, system: [cached], messages: [question] });
  assert.deepEqual(provider.asked.at(-1).body.system, [cached, { type: "text", text: block }]);

  const unknown = await ask([user("Who wrote Emma?")]);
  assert.deepEqual([unknown["x-styx-context"], unknown.body.messages], ["none", [user("Who wrote Emma?")]]);
  assert.equal((await openai.models.list()).data[0].id, "large");
  const refusal = await openai.chat.completions.create({ model: "busy", messages: [] }).catch((it) => it);
  assert.deepEqual([refusal.status, refusal.headers.get("retry-after")], [429, "7"]);

  const before = provider.asked.length;
  const stranger = openai.withOptions({ baseURL: `${new URL(url).origin}/v1` });
  await assert.rejects(stranger.models.list(), { status: 401, message: /gateway\.url/ });
  assert.equal(provider.asked.length, before);
  assert.equal(await gateway.stop(), 0);
  assert.ok(![KEY, new URL(url).pathname].some((secret) => (gateway.line + gateway.said).includes(secret)));
});

test("a reply streams as it comes, and either end's leaving reaches the other", async (t) => {
  const { provider, openai } = await open(t, []);
  const hear = async (model, then = () => provider.release()) => {
    let heard = "";
    const stream = await openai.chat.completions.create({ model, messages: [user("Gas?")], stream: true });
    for await (const chunk of stream) {
      heard += chunk.choices[0].delta.content;
      then(stream);
    }
    return heard;
  };
  assert.equal(await hear("large"), "At dawn");
  await assert.rejects(hear("brittle"));
  await hear("large", (stream) => stream.controller.abort());
  await provider.left;
});

test("Styx's share is reported, counted and in its ledger, and its silence costs a request nothing", async (t) => {
  const args = ["--from", "styx", "--downgrade", "large=small", "--patience", "3"];
  const { stage, gateway, ask } = await open(t, ["--searchable"], ...args);
  const question = user("Gas on Base is cheapest when?");
  const sure = await ask([question]);
  assert.match(sure.body.messages[0].content, /cheapest at dawn/);
  assert.deepEqual(
    [sure["x-actual-cost"], sure["x-styx-cost"], sure["x-styx-downgraded-to"], sure.body.model],
    ["0.012", "0.002", "small", "small"],
  );
  const again = await ask([
    question,
    { role: "assistant", content: "" },
    { role: "tool", content: "7 gwei" },
  ]);
  assert.deepEqual([again["x-styx-cost"], again.body.messages[0]], ["0.00", sure.body.messages[0]]);
  const unsure = await ask([user("Write me an ode in which gas lamps light a foggy harbour town")]);
  assert.deepEqual([unsure["x-styx-context"], unsure.body.model], ["added", "large"]);

  stage.server.signal("SIGSTOP");
  const alone = await ask([system, question]);
  stage.server.signal("SIGCONT");
  assert.equal(alone["x-styx-context"], "failed");
  assert.equal(alone.raw, JSON.stringify({ model: "large", messages: [system, question] }));

  assert.equal(await gateway.stop(), 0);
  const { counts } = (await stage.golem("ada", "activity")).items[0];
  assert.deepEqual([counts.gateway_requests, counts.gateway_contexts, counts.gateway_downgrades], [4, 3, 2]);
  // The question that Styx was slow to answer may yet have been charged for.
  const books = await stage.golem("ada", "gateway", "reconcile");
  assert.deepEqual([books.discrepancies, Number(books.total)], [[], books.matched * 2000]);
  assert.ok(books.matched >= 2 && books.matched + books.other_queries <= 3);
});

test("a gateway that is running follows its golem to another Styx", async (t) => {
  const [stage, next, provider] = [await Stage.open(t), await Stage.open(t), await startProvider(t)];
  await stage.golem("ada", "init", "--searchable");
  delete stage.env.BARDO_STYX_URL;
  const places = ["--listen", "127.0.0.1:0", "--openai", `${provider.url}/v1`];
  const args = ["gateway", ...places, "--from", "styx", "--patience", "60"];
  await stage.start("golem", args, stage.envOf("ada"));
  const baseURL = `${stage.read("ada/.golem/gateway.url")}/v1`;
  const openai = new OpenAI({ baseURL, apiKey: KEY, maxRetries: 0 });
  const ask = async () => {
    await openai.chat.completions.create({ model: "large", messages: [user("When is gas cheap?")] });
    return JSON.stringify(provider.asked.at(-1).body.messages);
  };
  // Each of the gateway's two threads opens a session with the first server.
  for (let asked = 0; asked < 4; asked++) await ask();

  await stage.golem("ada", "owner", "move", next.env.BARDO_STYX_URL);
  await stage.golem("ada", "remember", FACT, "--confidence", "0.9");
  await stage.golem("ada", "sync");
  assert.match(await ask(), /cheapest at dawn/);
  const books = await stage.golem("ada", "gateway", "reconcile");
  assert.deepEqual([books.matched, books.discrepancies], [1, []]);
});
