import type { Page } from "playwright-core";
import { getAddress } from "viem";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

import { button, expectAccessible, goTo, saved, sees, signedIn } from "../support/browser";
import { Styx } from "../support/styx";
import { TestWallet } from "../support/wallet";
import { card, cells, expectFigure } from "./figures";

const TRANSFER = "TransferWithAuthorization";
const FRIEND = "0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed";

let styx: Styx;
beforeAll(async () => {
  styx = await Styx.start();
});
afterAll(() => styx.stop());

async function another(settings: Record<string, string>) {
  const server = await Styx.start(settings);
  onTestFinished(() => server.stop());
  return server;
}

/** A new wallet, which has no account. */
async function customer(server = styx) {
  const wallet = new TestWallet();
  const page = await signedIn(server, { wallet, at: "/billing" });
  return {
    page,
    wallet,
    dialog: page.getByRole("dialog"),
    count: (type: string) => wallet.signed.filter((one) => one === type).length,
  };
}

async function pay(page: Page, amount: string) {
  await page.getByLabel("Amount in USDC").fill(amount);
  await button(page, /^Pay/).click();
}

async function topUp(page: Page, amount: string) {
  await button(page, "Top up").click();
  await pay(page, amount);
  await expectFigure(page, "Credit", `${amount} USDC`);
}

async function review(page: Page, amount: string, to?: string) {
  await page.getByLabel("Amount in USDC").fill(amount);
  if (to) await page.getByLabel("Send to").fill(to);
  await button(page, "Review").click();
}

function loseReplies(path: string) {
  styx.relay.meddle = ({ method, url }, answer) =>
    method === "POST" && url === path && answer.status < 300 ? null : answer;
}

test("a top-up moves exactly its amount, after a declined prompt and one for too much", async () => {
  const { page, wallet, dialog, count } = await customer();
  await sees(page, "This is play money");
  await sees(page, /^Nothing in /);
  await expectFigure(page, "In your wallet", "100.00 USDC");
  await button(page, "Top up").click();
  const { pay_to } = await (await fetch(`${styx.relay.url}/v1/styx/info`)).json();
  await expectFigure(dialog, "Treasury", getAddress(pay_to));

  await pay(page, "0.0009");
  await sees(dialog, "The least top-up is 0.001 USDC.");
  wallet.declines = ["eth_signTypedData_v4"];
  await pay(page, "4.02");
  await sees(dialog, "You declined in Test Wallet.");
  await expectAccessible(page);
  expect(count(TRANSFER)).toBe(0);

  wallet.declines = [];
  await page.getByLabel("Amount in USDC").press("Enter");
  await expectFigure(page, "Credit", "4.02 USDC");
  await expectFigure(page, "In your wallet", "95.98 USDC");

  await button(page, "Top up").click();
  await pay(page, "100");
  await sees(dialog, "Your wallet has only 95.98 USDC. Nothing was paid.");
  styx.sql(`UPDATE sandbox_wallets SET amount = 101000000 WHERE address = '${wallet.address}'`);
  await pay(page, "100");
  await expectFigure(page, "Credit", "104.02 USDC");
  expect(await styx.playMoney(wallet.address)).toBe(1_000_000n);
});

test("a top-up whose reply is lost is paid once, even if its page is left meanwhile", async () => {
  const { page, wallet, dialog, count } = await customer();
  loseReplies("/v1/styx/credit");
  await button(page, "Top up").click();
  await pay(page, "7");
  await sees(dialog, "A top-up of 7.00 USDC got no answer");
  styx.relay.behave();
  await page.keyboard.press("Escape");
  await goTo(page, "Analytics");
  await goTo(page, "Billing");
  await button(page, "Top up").click();
  await button(page, "Pay 7.00 USDC").click();
  await sees(page, "Your top-up of 7.00 USDC is in your credit.");
  expect([count(TRANSFER), await styx.playMoney(wallet.address)]).toEqual([1, 93_000_000n]);

  await button(page, "Top up").click();
  await pay(page, "7");
  await expectFigure(page, "Credit", "14.00 USDC");
});

test("an offer on other terms is refused unsigned", async () => {
  const { page, dialog, count } = await customer();
  const changes = [
    { amount: "50000000" },
    { payTo: FRIEND },
    { asset: FRIEND },
    { network: "eip155:8453" },
    { payTo: null },
  ];
  await button(page, "Top up").click();
  for (const [at, change] of changes.entries()) {
    styx.relay.meddle = (_, answer) => {
      if (answer.status !== 402) return answer;
      const challenge = JSON.parse(
        Buffer.from(answer.headers["payment-required"] as string, "base64").toString(),
      );
      Object.assign(challenge.accepts[0], change);
      answer.headers["payment-required"] = Buffer.from(JSON.stringify(challenge)).toString("base64");
      return answer;
    };
    await pay(page, `${at + 1}`);
    await sees(dialog, `Styx's offer is not ${at + 1}.00 USDC`);
  }
  expect(count(TRANSFER)).toBe(0);
});

test("a withdrawal is checked, reviewed, and paid once though its reply is lost", async () => {
  const { page, wallet, dialog, count } = await customer();
  await topUp(page, "10.50");
  await button(page, "Withdraw").click();
  await review(page, "0.99");
  await sees(dialog, "The least withdrawal is 1.00 USDC.");
  await review(page, "11");
  await sees(dialog, "Your credit is only 10.50 USDC.");
  await review(page, "3", FRIEND.replace("5aA", "5AA"));
  await sees(dialog, "fails its checksum");
  await review(page, "3", FRIEND.toLowerCase());
  await expectFigure(dialog, "To", FRIEND);
  await sees(dialog, "This is not the wallet that you signed in with");
  await expectAccessible(page);

  loseReplies("/v1/styx/withdrawals");
  await button(page, "Sign and withdraw").click();
  await sees(dialog, "This withdrawal got no answer");
  await sees(card(page, "Withdrawals"), /^Paid$/);
  styx.relay.behave();
  await button(page, "Send again").click();
  await dialog.waitFor({ state: "detached" });
  await expectFigure(page, "Credit", "7.50 USDC");
  expect([count("Withdrawal"), await styx.playMoney(FRIEND)]).toEqual([1, 103_000_000n]);

  await button(page, "Withdraw").click();
  await button(dialog, "All").click();
  await button(page, "Review").click();
  await expectFigure(dialog, "To", getAddress(wallet.address));
  await button(page, "Sign and withdraw").click();
  await expectFigure(page, "Credit", "0.00 USDC");
  await expectFigure(page, "In your wallet", "97.00 USDC");
  await expectAccessible(page);
});

test("a withdrawal that waits for the treasury can be cancelled", async () => {
  const { page, dialog } = await customer(await another({ BARDO_OWNER_ADDRESS: FRIEND }));
  await topUp(page, "5.00");
  const withdraw = async () => {
    await button(page, "Withdraw").click();
    await review(page, "2");
    await button(page, "Sign and withdraw").click();
  };
  await withdraw();
  await sees(page, "For the operator to sign it");
  await expectFigure(page, "Credit", "3.00 USDC");
  await withdraw();
  await sees(dialog, "an owner has one at a time");
  await button(dialog, "Close").click();
  await button(card(page, "Withdrawals"), "Cancel").click();
  await sees(card(page, "Withdrawals"), /^Cancelled$/);
  await expectFigure(page, "Credit", "5.00 USDC");
});

test("the recovery code reads the statement by month, and is told why it cannot pay", async () => {
  const { recovery_code: code } = await styx.init("ada");
  const owner = new TestWallet(styx.ownerKey).address;
  const lastMonth = new Date().setUTCDate(0);
  styx.sql(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60)
    INSERT INTO ledger (at, kind, from_account, to_account, amount, owner, reference, balance)
    SELECT ${lastMonth}, 'query', 'credit:${owner}', 'revenue', 2000, '${owner}', i, (60 - i) * 2000 FROM n`);
  await styx.golem("ada", "credit", "add", "2");
  await styx.golem("ada", "remember", "Gas is cheapest at dawn");
  await styx.golem("ada", "backup");

  const page = await signedIn(styx, { code, at: "/billing" });
  await sees(page, "A recovery code cannot move money");
  expect([await button(page, "Top up").isDisabled(), await button(page, "Withdraw").isDisabled()]).toEqual([
    true,
    true,
  ]);
  await expectFigure(page, "Spent this month", /^0\.003\d* USDC$/);
  const statement = card(page, "Statement");
  await sees(statement, /^ada$/);
  expect((await cells(statement)).slice(1).map(([, what, golem, , amount]) => [what, golem, amount])).toEqual(
    [
      ["Deposit", "ada", "+2.00"],
      ["Vault write", "ada", expect.stringMatching(/^−0\.003/)],
    ],
  );
  await expectAccessible(page);

  const month = new Date(lastMonth).toISOString().slice(0, 7);
  await statement.getByLabel("Month").selectOption(month);
  await button(statement, "Show more").click();
  await expect.poll(() => statement.locator("tbody tr").count()).toBe(60);
  const { name, bytes } = await saved(button(statement, "Download CSV"));
  const rows = bytes.toString().trim().split("\r\n");
  expect([name, rows.length]).toEqual([`styx-statement-${month}.csv`, 61]);
  expect(rows[60]).toContain(",query,-0.002,0.00,");
});

test("real money names its network, and an unknown network is not signed for", async () => {
  styx.relay.rewrite("/v1/styx/info", (info) => ({ ...info, payments: "x402", network: "eip155:8453" }));
  const { page, dialog } = await customer();
  await button(page, "Top up").click();
  await expectFigure(dialog, "Network", "Base (real USDC)");

  styx.relay.rewrite("/v1/styx/info", (info) => ({ ...info, payments: "x402", network: "eip155:1" }));
  const { page: other } = await customer();
  await sees(other, "This page does not trust the server's network");
  expect(await button(other, "Top up").isDisabled()).toBe(true);
});

test("a free server says that nothing has a price", async () => {
  const { page } = await customer(await another({ STYX_PAYMENTS: "free" }));
  await sees(page, "Nothing has a price on this server");
  expect(await button(page, "Top up").count()).toBe(0);
});
