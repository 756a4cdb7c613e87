import type { Page } from "playwright-core";
import { recoveryCode } from "styx-client/internal/codes";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

import { button, expectAccessible, goTo, sees, signedIn, typeSecret, visit } from "../support/browser";
import { Styx } from "../support/styx";
import { TestWallet } from "../support/wallet";

let styx: Styx;
let code: string;

beforeAll(async () => {
  styx = await Styx.start();
  code = (await styx.init("ada")).recovery_code;
});
afterAll(() => styx.stop());

const isLocked = (page: Page) => page.getByRole("heading", { name: "Open your Vault" }).waitFor();
const showsAda = (page: Page) => page.getByRole("heading", { name: "ada" }).waitFor();

/** Gives the recovery code that it is shown. */
async function openAccount(page: Page) {
  await button(page, "Make my keys").click();
  const shown = await page.getByRole("group", { name: "the recovery code" }).innerText();
  await page.getByLabel("I have written it down").check();
  await button(page, "Open my account").click();
  return shown;
}

test("the page runs no script but the server's own, and reaches no other host", async () => {
  const context = (await visit(styx)).context();
  // A page of its own, since a breach of the policy on the first would fail the test.
  const page = await context.newPage();
  const policy = (await page.goto(styx.relay.url))!.headers()["content-security-policy"];
  expect(policy).toMatch(
    /^default-src 'none'; script-src 'self';.*connect-src 'self';.*frame-ancestors 'none'$/,
  );
  expect(policy).not.toMatch(/unsafe|\*|http/);
  const ran = await page.evaluate(() => {
    document.body.append(
      Object.assign(document.createElement("script"), { textContent: "window.ran = true" }),
    );
    return "ran" in window;
  });
  expect(ran).toBe(false);
});

test("a mistyped code, another's code and another's key each say so", async () => {
  const page = await visit(styx);
  await sees(page, "This browser has no wallet");
  await sees(page, "Play money");
  await typeSecret(page, "Recovery code", code.slice(0, -1));
  await sees(page, "A character of this recovery code is wrong or missing");
  await expectAccessible(page);
  await typeSecret(page, "Recovery code", recoveryCode(new Uint8Array(32).fill(7)));
  await sees(page, "No account on this server has this recovery code");
  await typeSecret(page, "Private key", new TestWallet().key);
  await sees(page, "this is the wrong key or the wrong server");
});

test("the keyboard alone signs in, and reaches the page that was asked for", async () => {
  const page = await visit(styx, { at: "/account" });
  await isLocked(page);
  for (const key of ["Tab", "Tab", "Enter", "Tab", "Tab", "Tab"]) await page.keyboard.press(key);
  await page.keyboard.insertText(styx.ownerKey);
  await page.keyboard.press("Enter");
  await sees(page, "Golem enrolled");
  await expectAccessible(page);
  await button(page, "Show the recovery code").press("Enter");
  await sees(page, code);
  await page.keyboard.press("Escape");
  await expect.poll(() => page.locator(":focus").innerText()).toBe("Show the recovery code");
});

test("an idle page locks and ends its session, and a reload forgets the key", async () => {
  const page = await signedIn(styx, { before: (page) => page.clock.install() });
  await showsAda(page);
  const { authorization } = styx.relay.asked.findLast(({ headers }) => headers.authorization)!.headers;
  const status = async () =>
    (await fetch(`${styx.relay.url}/v1/styx/golems`, { headers: { authorization } as any })).status;
  await page.clock.fastForward("14:00");
  await page.keyboard.press("Shift");
  await page.clock.fastForward("14:00");
  await showsAda(page);
  expect(await status()).toBe(200);

  await page.clock.fastForward("01:10");
  await sees(page, "The page locked after 15 minutes");
  expect(await page.locator("body").innerText()).not.toContain("ada");
  await expect.poll(status).toBe(401);

  await typeSecret(page, "Recovery code", code);
  await showsAda(page);
  await page.reload();
  await isLocked(page);
});

test("a wallet can decline, renews a session that has ended, and locks the page when it moves on", async () => {
  const wallet = new TestWallet(styx.ownerKey);
  wallet.declines = ["personal_sign"];
  const page = await signedIn(styx, { wallet });
  await sees(page, "You declined in Test Wallet");
  wallet.declines = [];
  await button(page, "Try again").click();
  await sees(page, "No backup to read it from");

  styx.sql("DELETE FROM sessions");
  await goTo(page, "Account");
  await sees(page, "Golem enrolled");
  expect(wallet.signed).toEqual(["SignIn", "SignIn"]);

  await page.evaluate(
    (other) => (window as any).walletEvent("accountsChanged", [other]),
    new TestWallet().address,
  );
  await sees(page, "moved to another account");
});

test("a wallet that never signs alike gets a random root, which its code brings back", async () => {
  const wallet = new TestWallet();
  wallet.randomises = true;
  const page = await signedIn(styx, { wallet });
  await button(page, "Make my keys").click();
  await sees(page, "You will need this code each time");
  await expectAccessible(page);
  const own = await page.getByRole("group", { name: "the recovery code" }).innerText();
  await page.getByLabel("I have written it down").check();
  await button(page, "Open my account").click();
  await sees(page, "You have no golems yet");

  await button(page, "Lock").click();
  await button(page, "Test Wallet").click();
  for (const [typed, result] of [
    [code, "This is the wrong key"],
    [own, "You have no golems yet"],
  ]) {
    await page.getByRole("textbox", { name: "Recovery code" }).fill(typed);
    await button(page, "Unlock").click();
    await sees(page, result);
  }
});

test("a private server asks for an invitation, and an erased account opens under a new key", async () => {
  const closed = await Styx.start({ STYX_PAYMENTS: "free", STYX_ALLOWED_OWNERS: new TestWallet().address });
  onTestFinished(() => closed.stop());
  const wallet = new TestWallet();
  const page = await signedIn(closed, { wallet });
  for (const epoch of ["1", "2"]) {
    await openAccount(page);
    await sees(page, "ask its operator for an invitation");
    await page
      .getByLabel("Invitation")
      .fill(` ${/styxinvite_\w+/.exec(closed.admin("admin", "invite"))![0]} `);
    await button(page, "Open my account").click();
    await goTo(page, "Account");
    expect(await page.locator("dt:text-is('Key epoch') + dd").innerText()).toBe(epoch);

    await button(page, "Lock").click();
    closed.admin("admin", "erase", wallet.address, "--yes");
    await page.evaluate(() => localStorage.clear());
    await button(page, "Test Wallet").click();
  }
});

test("renewing a session does not change whom the page pays", async () => {
  const wallet = new TestWallet(styx.ownerKey);
  const page = await signedIn(styx, { wallet, at: "/billing" });
  await button(page, "Top up").first().click();
  await sees(page, "Your wallet has");
  const [{ pay_to }, thief] = [
    await (await fetch(`${styx.relay.url}/v1/styx/info`)).json(),
    new TestWallet().address,
  ];
  const divert = (text: string) => text.replace(new RegExp(pay_to, "gi"), thief);
  styx.relay.meddle = (_, { status, headers, body }) => {
    const offer = headers["payment-required"] && {
      "payment-required": btoa(divert(atob(`${headers["payment-required"]}`))),
    };
    return { status, headers: { ...headers, ...offer }, body: Buffer.from(divert(body.toString())) };
  };
  styx.sql("DELETE FROM sessions");
  await button(page, "Pay 5.00 USDC").click();
  await sees(page, "Nothing was paid");
  expect(wallet.signed).toEqual(["SignIn", "SignIn"]);
});
