import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";

import { button, expectAccessible, goTo, sees, signedIn, visit } from "../support/browser";
import { Styx } from "../support/styx";
import { TestWallet } from "../support/wallet";
import { card, cells, expectFigure } from "./figures";

const HTML = `The oracle freezes <img src=x onerror="alert()"><script>alert()</script> [more](https://example.invalid) **often**`;
/** Bob's. Others come to flag the first two, and to confirm the rest. */
const NOTES = [
  "The oracle never lags on a weekend",
  "Liquidations wait for the oracle to be replaced",
  HTML,
  "Borrow rates jump when the oracle is stale",
  "Isolated markets cap bad debt after an oracle fails",
];
const QUERY = "/v1/styx/lethe/query";
const operator = new TestWallet();

let styx: Styx;
let recoveryCode: string;
let bob: { lineage: string; ids: string[]; wallet: TestWallet };
beforeAll(async () => {
  styx = await Styx.start({
    STYX_OPERATORS: operator.address,
    STYX_LETHE_DELAY: "0s",
    STYX_PRIVATE_WEBHOOKS: "true",
  });
  const ada = await styx.init("ada");
  recoveryCode = ada.recovery_code;
  styx.admin("admin", "score", ada.owner, "100");
  for (const name of ["bob", "cy"])
    await styx.golem(name, "init", "--owner-key", `${name}.key`, "--name", name);
  await styx.golem("ada", "credit", "add", "1");
  const [entries] = await Promise.all([
    publish("bob", "lending", NOTES),
    publish("ada", "gas", ["Each oracle update makes gas dearer"]),
  ]);
  bob = {
    lineage: (await styx.golem("bob", "lethe", "standing")).public.lineage,
    ids: NOTES.map((note) => entries.find(({ content }) => content === note)!.id),
    wallet: new TestWallet(styx.read("bob.key")),
  };
  const lethe = async () => (await fetch(`${styx.relay.url}/v1/styx/lethe`)).json();
  await vi.waitUntil(
    async () => (await lethe()).domains.reduce((sum: number, { entries }: any) => sum + entries, 0) === 6,
    { timeout: 30_000 },
  );
  // A Pulse is of a span that is over.
  styx.sql(`UPDATE lethe_entries SET published_at = published_at - 6 * 3600000 WHERE rowid % 2 = 0`);
});
afterAll(() => styx.stop());

async function publish(
  golem: string,
  domain: string,
  notes: string[],
): Promise<{ id: string; content: string }[]> {
  for (const note of notes)
    await styx.golem(golem, "remember", "--kind", "warning", "--domain", domain, note);
  await styx.golem(golem, "lethe", "on");
  return (await styx.golem(golem, "lethe", "publish")).entries;
}

function tab(page: Page, name: string) {
  return page.getByRole("navigation", { name: "Lethe" }).getByRole("link", { name }).click();
}

function item(page: Page, words: string) {
  return page.getByRole("listitem").filter({ hasText: words });
}

async function ask(page: Page, question: string) {
  await page.getByLabel("Question").fill(question);
  await button(page, /^Search for 0\.\d+ USDC$/).click();
}

function pay(page: Page) {
  return button(page, /^Pay 0\.\d+ USDC$/).click();
}

async function submit(page: Page, fields: Record<string, string>, name: string) {
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(fields))
    await dialog.getByLabel(label, { exact: true }).fill(value);
  await button(dialog, name).click();
}

test("a visitor pays once for a search though its reply is lost, and never for going back or reloading", async () => {
  const wallet = new TestWallet();
  const page = await visit(styx, { wallet, at: "/lethe" });
  let searches = 0;
  page.on("request", (request) => (searches += Number(request.url().includes(QUERY))));
  await expectFigure(page, "Entries", "6");
  await sees(card(page, "The Pulse"), "lending");
  await tab(page, "Proposals");
  await sees(page, "Nobody has proposed a change");
  await tab(page, "Search");
  await ask(page, "?!");
  await sees(page, "Write a word to search for.");
  await page.getByLabel("lending").check();
  await ask(page, "oracle");
  expect(searches).toBe(0);
  styx.relay.meddle = ({ url }, answer) => (url.startsWith(QUERY) && answer.status === 200 ? null : answer);
  await pay(page);
  await sees(page, "Your last try got no answer");
  styx.relay.rewrite(
    QUERY,
    ({ hits }) => void Object.assign(hits[0], { bloodstain: true, outlier: true, conflicting: true }),
  );
  await pay(page);
  await sees(page, "5 results for “oracle”");
  for (const mark of ["as it died", "unlike the other results", "nearly the same"]) await sees(page, mark);
  const hit = item(page, HTML);
  await sees(hit, "Confidence 25%");
  expect([await hit.locator("img, script, strong").count(), await hit.getByRole("link").count()]).toEqual([
    0, 1,
  ]);
  await hit.getByText("Why it scores").click();
  await sees(hit, "BM25");
  await expectAccessible(page);

  const paid = searches;
  await hit.getByRole("link").click();
  await sees(card(page, "Record"), bob.lineage);
  await sees(page, "Nothing has befallen this lineage");
  await page.goBack();
  await hit.waitFor();
  expect(new URL(page.url()).hash).toBe("#/lethe/search");
  await page.reload();
  await tab(page, "Standing");
  await page.getByLabel("Lineage hash").fill(wallet.address);
  await page.keyboard.press("Enter");
  await sees(page, "It is no address");
  await page.getByLabel("Lineage hash").fill(bob.lineage.toUpperCase());
  await page.keyboard.press("Enter");
  await sees(page, "In good standing");
  expect([searches, wallet.signed]).toEqual([paid, ["TransferWithAuthorization"]]);
});

test("a Trusted owner opens a domain, gets a signed Pulse, proposes, and judges what it finds", async () => {
  const calls: { headers: IncomingHttpHeaders; body: string }[] = [];
  const hook = createServer(async (request, reply) => {
    calls.push({ headers: request.headers, body: await text(request) });
    reply.end();
  });
  await once(hook.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void hook.close());

  const page = await signedIn(styx, { at: "/lethe/sign-in" });
  await button(page, "Add a webhook").click();
  await submit(page, { URL: `http://127.0.0.1:${(hook.address() as AddressInfo).port}/pulse` }, "Add it");
  const secret = await page.getByRole("group", { name: "the secret" }).innerText();
  await button(page, "I have copied it").click();
  await button(page, "Open a domain").click();
  await submit(page, { Name: "gas", Description: "How <b>bridges</b> fail" }, "Open it");
  await sees(page, "Lethe has the domain gas already.");
  await submit(page, { Name: "bridges" }, "Open it");
  await sees(card(page, "Domains"), "How <b>bridges</b> fail");
  await sees(card(page, "Your webhooks"), "Delivered");
  const [{ headers, body }] = calls;
  const signature = createHmac("sha256", Buffer.from(secret.replace("whsec_", ""), "base64"))
    .update(`${headers["webhook-id"]}.${headers["webhook-timestamp"]}.${body}`)
    .digest("base64");
  expect(headers["webhook-signature"]).toBe(`v1,${signature}`);
  expect(await page.content()).not.toContain(secret);
  await expectAccessible(page);
  await button(page, "End").click();
  await button(page, "End it").click();
  await sees(page, "You have none.");

  await tab(page, "Proposals");
  await button(page, "Propose a change").click();
  await page.getByLabel("Domain").selectOption("lending");
  await submit(page, { Fee: "900", Reason: "There is too much noise" }, "Propose it");
  await sees(page, "This server allows a fee of");
  await submit(page, { Fee: "0.001", Quota: "20" }, "Propose it");
  await expectFigure(page, "Votes", "1 yes, 0 no");
  await button(page, "Vote no").click();
  await expectFigure(page, "Votes", "0 yes, 1 no");
  await expectAccessible(page);

  await tab(page, "Search");
  await ask(page, "oracle");
  await page.getByRole("radio", { name: "Credit" }).check();
  await pay(page);
  await button(item(page, HTML), "Confirm").click();
  await sees(item(page, HTML), "1 for");
  await button(item(page, NOTES[0]), "Flag").click();
  await page.getByLabel("Outdated").check();
  await button(page, "Flag it").click();
  await sees(item(page, NOTES[0]), "1 against");
  await sees(item(page, "gas dearer"), "Yours");
  expect([
    await item(page, "gas dearer").getByRole("button").count(),
    await button(page, "Remove").count(),
  ]).toEqual([0, 0]);
  await tab(page, "Moderation");
  await sees(card(page, "Moderation log"), "Outdated");
  await goTo(page, "Billing");
  await sees(page, "Lethe search");
});

test("a lineage that is voted down appeals, and an arbiter suspends it, rules, and removes an entry", async () => {
  const judge = async (golem: string) => {
    for (const [index, id] of bob.ids.entries())
      await styx.golem(golem, "lethe", index < 2 ? "flag" : "confirm", id);
  };
  await Promise.all(["ada", "cy"].map(judge));
  await expect
    .poll(async () => (await styx.golem("bob", "lethe", "standing")).public.sanction)
    .toBe("throttle");
  const [page, arbiter] = await Promise.all([
    signedIn(styx, { wallet: bob.wallet, at: "/lethe/standing/sign-in" }),
    signedIn(styx, { wallet: operator, at: `/lethe/lineages/${bob.lineage}/sign-in` }),
  ]);
  await sees(page, "Under throttle");
  await expectFigure(page, "Published today", / of 5$/);
  await button(page, "Collect").click();
  await expectFigure(page, "Earnings due", "0.00 USDC");
  await button(item(page, NOTES[0]), "Appeal").click();
  await submit(page, { "Your case": `Ask ${bob.wallet.address} about it` }, "Send the appeal");
  await sees(page, "The appeal is not anonymous");
  await submit(page, { "Your case": "It held for a year" }, "Send the appeal");
  await button(item(page, NOTES[4]), "Withdraw").click();
  await button(page, "Withdraw it").click();
  await sees(page, "Its words are gone");

  await button(arbiter, "Suspend").click();
  await submit(arbiter, { Reason: "It floods the domain" }, "Suspend it");
  await sees(arbiter, "By an arbiter: It floods the domain");
  await tab(page, "Proposals");
  await sees(page, /This lineage is suspended until \d+ \w+ \d{4}, /);
  await tab(page, "Standing");
  await button(page, "Appeal the sanction").click();
  await submit(page, { "Your case": HTML }, "Send the appeal");
  await sees(card(page, "Your appeals"), HTML);
  await expectAccessible(page);

  await goTo(arbiter, "Operator");
  await expectFigure(card(arbiter, "Ecology"), "Lineages that are suspended", "1");
  await arbiter.getByRole("link", { name: "Decide them" }).click();
  const appeal = (words: string) => arbiter.getByRole("article").filter({ hasText: words });
  await sees(appeal("It held for a year").getByRole("list", { name: "Evidence" }), NOTES[0]);
  await expectAccessible(arbiter);
  for (const [words, ruling] of [
    ["It held for a year", "Reject"],
    [HTML, "Uphold"],
  ]) {
    await button(appeal(words), "Rule").click();
    await arbiter.getByRole("radio", { name: ruling }).check();
    await submit(arbiter, { Reason: `${ruling}, on the evidence` }, "Give the ruling");
    await appeal(words).waitFor({ state: "detached" });
  }
  await tab(arbiter, "Search");
  await ask(arbiter, "freezes");
  await pay(arbiter);
  await button(item(arbiter, HTML), "Remove").click();
  await submit(arbiter, { Reason: "It is markup" }, "Remove it");
  await item(arbiter, HTML).waitFor({ state: "detached" });

  await tab(page, "Moderation");
  await sees(page, "It is markup");
  expect((await cells(card(page, "Moderation log"))).map(([, what]) => what)).toEqual(
    expect.arrayContaining([
      "Removed",
      "Appeal upheld",
      "Appeal rejected",
      "Suspended",
      "Throttled",
      "Suppressed",
    ]),
  );
  await tab(page, "Standing");
  await sees(card(page, "Your appeals"), "Uphold, on the evidence");
  await sees(page, "An arbiter removed it.");
  await sees(page, "In good standing");
});

test("a recovery code cannot pay for a search, and a long log comes in pages", async () => {
  styx.sql(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 51)
    INSERT INTO lethe_log (at, measure, detail) SELECT 0, 'key_rotated', 'Line ' || i || '.' FROM n`);
  const page = await signedIn(styx, { code: recoveryCode, at: "/lethe/search/sign-in" });
  await sees(page, "Sign in with your wallet to search");
  await tab(page, "Moderation");
  await button(page, "Show more").click();
  await sees(page, "Line 1.");
});
