import { afterAll, beforeAll, expect, test } from "vitest";

import { button, expectAccessible, sees, signedIn } from "../support/browser";
import { Styx } from "../support/styx";
import { TestWallet } from "../support/wallet";
import { card, charted, expectFigure } from "./figures";

const operator = new TestWallet();

let styx: Styx;
beforeAll(async () => {
  styx = await Styx.start({ STYX_OPERATORS: operator.address });
  await styx.init("ada", "--searchable");
  await styx.golem("ada", "credit", "add", "3");
  await styx.golem("ada", "remember", "Gas is cheapest at dawn");
  await styx.golem("ada", "backup");
});
afterAll(() => styx.stop());

test("an operator with no account sees the four groups, and faults after a refresh", async () => {
  const page = await signedIn(styx, { wallet: operator });
  await sees(page, "The server reports no faults.");
  await expectFigure(card(page, "Operational"), "Vault entries", "1");
  await expectFigure(card(page, "Business"), "Received", "3.00 USDC");
  await expectFigure(card(page, "Quality"), "Cache hit rate", "–");
  await expectFigure(card(page, "Ecology"), "Golems alive", "1");

  await styx.golem("ada", "sync");
  for (const query of ["gas", "gas"]) await styx.golem("ada", "recall", "--from", "styx", query);
  styx.sql("UPDATE vault_entries SET damaged = 1 WHERE id = (SELECT MIN(id) FROM vault_entries)");
  await button(page, "Refresh").click();
  await sees(page.getByRole("alert"), "Damaged entries: 1");
  await expectFigure(card(page, "Quality"), "Cache hit rate", "50%");
  expect((await charted(page, "Queries")).map((row) => row.slice(1))).toContainEqual(["1", "1"]);
  const [kinds, ...days] = await charted(page, "Revenue");
  expect(days.map((day) => day[kinds.indexOf("Query")])).toContain("0.004");
  await expectAccessible(page);
});

test("a later server's metrics are shown if they can be read, and skipped if not", async () => {
  styx.relay.rewrite("/v1/styx/admin/overview", ({ metrics }) => {
    const metric = { group: "market", span: "now" };
    metrics.push({ ...metric, name: "a", label: "Trades", figure: { unit: "per_hour", value: 1200 } });
    metrics.push({ ...metric, name: "b", label: "Spread", figure: { unit: "range", value: [1, 2] } });
  });
  const page = await signedIn(styx, { wallet: operator });
  await expectFigure(card(page, "Market"), "Trades", "1,200 per hour");
  expect(await page.getByText("Spread").count()).toBe(0);
});

test("anyone else is told whose page it is", async () => {
  const page = await signedIn(styx, { at: "/operator" });
  await sees(page, "This page is for whoever runs the server");
  expect(await page.getByRole("link", { name: "Operator" }).count()).toBe(0);
  await expectAccessible(page);
});
