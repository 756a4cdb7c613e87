import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

import { button, expectAccessible, sees, signedIn } from "../support/browser";
import { Styx } from "../support/styx";
import { TestWallet } from "../support/wallet";
import { card, cells, charted, expectFigure } from "./figures";

let styx: Styx;
beforeAll(async () => {
  styx = await Styx.start();
  await styx.init("ada", "--searchable");
  await styx.init("bob", "--searchable");
  const gas = await styx.golem("ada", "remember", "Gas is cheapest at dawn");
  const pools = await styx.golem("ada", "remember", "Thin pools slip");
  await styx.golem("ada", "validate", gas.id, "confirmed");
  await styx.golem("ada", "validate", pools.id, "contradicted");
  await styx.golem("ada", "sync");
  for (const query of ["gas", "gas", "pools"]) await styx.golem("ada", "recall", "--from", "styx", query);
  await styx.golem("bob", "recall", "--from", "styx", "dawn");
  const [owner, earlier] = [new TestWallet(styx.ownerKey).address, Date.now() - 40 * 86_400_000];
  const day = new Date(earlier).toISOString().slice(0, 10);
  styx.sql(`INSERT INTO activity VALUES ('${owner}', '${day}', '', 'expired', 6);
    INSERT INTO ledger (at, kind, from_account, to_account, amount, owner, reference, balance)
    VALUES (${earlier}, 'vault_renewal', 'credit:${owner}', 'revenue', 1500000, '${owner}', 'earlier', 0)`);
});
afterAll(() => styx.stop());

/** A chart's row for today, or for yesterday if midnight came since the golems worked. */
async function latest(page: Page, chart: string) {
  const rows = (await charted(page, chart)).slice(-2).map(([, ...values]) => values);
  return rows.findLast((values) => values.some((value) => /[1-9]/.test(value)));
}

function paints(page: Page, colour: number[]) {
  return card(page, "Queries")
    .locator("canvas")
    .evaluate((canvas: HTMLCanvasElement, colour) => {
      const { data } = canvas.getContext("2d")!.getImageData(0, 0, canvas.width, canvas.height);
      return data.some((_, at) => at % 4 === 0 && colour.every((part, index) => data[at + index] === part));
    }, colour);
}

test("the figures are what the golems did", async () => {
  const page = await signedIn(styx, { at: "/analytics" });
  const headlines = {
    Queries: "4",
    "Cache hit rate": "25%",
    "Entries indexed": "2",
    Expired: "0",
    Validated: "1",
    Contradicted: "1",
  };
  for (const [label, value] of Object.entries(headlines)) await expectFigure(page, label, value);

  expect(await latest(page, "Queries")).toEqual(["3", "1"]);
  expect(await latest(page, "Cache hit rate")).toEqual(["25%"]);
  expect(await latest(page, "Entries")).toEqual(["2", "0"]);
  expect(await latest(page, "Votes")).toEqual(["1", "1"]);
  const [queries, rates] = [await charted(page, "Queries"), await charted(page, "Cache hit rate")];
  expect([queries.length, queries[1][1], rates[1][1]]).toEqual([31, "0", "–"]);
  const latencies = (await charted(page, "Latency")).slice(1);
  expect(latencies.reduce((sum, [, count]) => sum + Number(count), 0)).toBe(4);

  await sees(card(page, "Spend by golem"), /^ada$/);
  const [headings, ada, bob] = await cells(card(page, "Spend by golem"));
  const paidFor = (kind: string) => [ada, bob].map((row) => row[headings.indexOf(kind)]);
  expect([paidFor("Golem"), paidFor("Query"), paidFor("Index")]).toEqual([
    ["ada", "bob"],
    ["0.006", "0.002"],
    ["0.002", "–"],
  ]);
  expect(await latest(page, "Spend by day")).toEqual(paidFor("Total"));
  const months = await charted(page, "Spend by month");
  expect([months.length, months[0]]).toEqual([13, ["Month", "You (the owner)", "ada", "bob"]]);
  expect(months.filter((row) => row[1] === "1.50")).toHaveLength(1);
  await expectAccessible(page);
});

test("the period and the golem narrow them, and the charts follow the theme", async () => {
  const page = await signedIn(styx, { at: "/analytics" });
  await expect.poll(() => paints(page, [0x0f, 0x85, 0x7a])).toBe(true);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(() => paints(page, [0x3f, 0xbf, 0xb0])).toBe(true);

  await button(page, "90 days").click();
  await expectFigure(page, "Expired", "6");
  await expectFigure(page, "Spent", /^1\.51/);
  await page.getByRole("combobox", { name: "Golem" }).selectOption({ label: "bob" });
  await expectFigure(page, "Queries", "1");
  await expectFigure(page, "Cache hit rate", "0%");
  await expectFigure(page, "Spent", "0.002 USDC");
  await sees(page, "None indexed or expired in this period");
});

test("days go by the server's clock", async () => {
  const before = (page: Page) => page.clock.setSystemTime("2001-01-01");
  const page = await signedIn(styx, { at: "/analytics", timezoneId: "Pacific/Kiritimati", before });
  expect(await latest(page, "Queries")).toEqual(["3", "1"]);
});

test("a wallet with no account is told how to get figures, after a failure that it can retry", async () => {
  styx.relay.meddle = ({ url }, answer) => (url.startsWith("/v1/styx/activity") ? null : answer);
  const page = await signedIn(styx, { wallet: new TestWallet(), at: "/analytics" });
  await sees(page, "Styx cannot be reached");
  styx.relay.behave();
  await button(page, "Try again").click();
  await sees(page, "golem recall --from styx");
  await expectAccessible(page);
});

test("a gateway's requests and downgrades show, for the golem that has one", async () => {
  const provider = createServer(async (from, to) => {
    const { model } = (await json(from)) as any;
    to.setHeader("content-type", "application/json").end(JSON.stringify({ model, choices: [] }));
  });
  await once(provider.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void provider.close());
  const openai = `http://127.0.0.1:${(provider.address() as AddressInfo).port}/v1`;

  await styx.init("cy");
  await styx.golem("cy", "remember", "--confidence", "0.95", "The bridge closes at midnight");
  await styx.golem("cy", "remember", "--confidence", "0.6", "Oracles lag on weekends");
  const options = ["--listen", "127.0.0.1:0", "--openai", openai, "--patience", "60"];
  const gateway = styx.run("cy", "gateway", ...options, "--downgrade", "big=small", "--json");
  onTestFinished(() => void gateway.child.kill("SIGKILL"));
  await Promise.race([once(gateway.child.stdout!, "data"), gateway]);
  const models = [];
  for (const content of ["The bridge closes at midnight?", "Oracles lag on weekends?", "Hello", "Goodbye"]) {
    const reply = await fetch(`${styx.read("cy/gateway.url")}/v1/chat/completions`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ model: "big", messages: [{ role: "user", content }] }),
    });
    models.push((await reply.json()).model);
  }
  expect(models).toEqual(["small", "big", "big", "big"]);
  // It reports as it ends.
  gateway.child.kill("SIGTERM");
  await gateway;

  const page = await signedIn(styx, { at: "/analytics" });
  await expectFigure(page, "Gateway requests", "4");
  await expectFigure(page, "Given context", "2");
  await expectFigure(page, "Sent to a smaller model", "1");
  await sees(page, "25% of requests");
  expect(await latest(page, "Gateway")).toEqual(["2", "1", "1"]);

  const golem = page.getByRole("combobox", { name: "Golem" });
  await golem.selectOption({ label: "cy" });
  await sees(page, "No searches or indexing in this period");
  await expectAccessible(page);
  await golem.selectOption({ label: "ada" });
  await card(page, "Queries").waitFor();
  expect(await page.getByText("Gateway").count()).toBe(0);
});
