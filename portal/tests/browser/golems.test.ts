import { writeFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { afterEach, beforeEach, expect, test } from "vitest";

import { button, expectAccessible, goTo, sees, signedIn, typeSecret } from "../support/browser";
import { Styx } from "../support/styx";
import { TestWallet } from "../support/wallet";
import { card } from "./figures";

let styx: Styx;
beforeEach(async () => void (styx = await Styx.start()));
afterEach(() => styx.stop());

async function approve(page: Page, request: string) {
  await button(page, "Enrol a golem").click();
  await page.getByLabel("Pairing request").fill(request);
  await button(page, "Continue").click();
}

/** Pairs a golem as its owner would, with nothing passing between them but what is on the page. */
async function enrol(page: Page, name: string, allowance = "") {
  const born = await styx.golem(name, "init", "--pair", "--name", name);
  await approve(page, born.pairing_request);
  await sees(page, born.id);
  await page.getByLabel("Allowance").fill(allowance);
  await button(page, "Approve").click();
  const command = await page.getByRole("group", { name: "the command with the envelope" }).innerText();
  await styx.golem(name, ...command.split(" ").slice(1));
  await button(page, "Done").click();
  return born;
}

async function learn(name: string, text: string) {
  await styx.golem(name, "remember", text);
  return styx.golem(name, "backup");
}

async function revoke(page: Page, name: string) {
  await button(card(page, name), "Revoke").click();
  await button(page, "Revoke and change the key").click();
}

test("an owner with nothing but a wallet opens an account, enrols, sets an allowance and revokes", async () => {
  const wallet = new TestWallet();
  const page = await signedIn(styx, { wallet });
  await button(page, "Make my keys").click();
  const code = await page.getByRole("group", { name: "the recovery code" }).innerText();
  await page.getByLabel("I have written it down").check();
  await button(page, "Open my account").click();
  await sees(page, "You have no golems yet");

  await enrol(page, "ada", "2,50");
  await enrol(page, "eve");
  await learn("ada", "Gas is cheapest at dawn");
  await learn("eve", "Nobody checks");
  await button(card(page, "eve"), "Set allowance").click();
  await page.getByLabel("USDC a month").fill("lots");
  await button(page, "Save").click();
  await sees(page, "Write an amount of USDC");
  await expectAccessible(page);
  await page.getByLabel("USDC a month").fill("4.02");
  await button(page, "Save").click();
  await sees(card(page, "eve"), "4.02 USDC of credit");

  await revoke(page, "eve");
  await sees(page, "eve is revoked");
  await expectAccessible(page);
  await expect(styx.golem("eve", "vault", "list")).rejects.toThrow("revoked");
  await learn("ada", "Eve is gone");

  // The command line, with the same wallet's key, agrees on all of it.
  writeFileSync(styx.path("owner.key"), wallet.key);
  expect((await styx.owner("recovery-code")).recovery_code).toBe(code);
  const golems = (await styx.owner("list")).items.map((one: any) => [
    one.name,
    one.allowance,
    one.revoked_at !== null,
  ]);
  expect(golems).toEqual([
    ["ada", "2500000", false],
    ["eve", "4020000", true],
  ]);
  expect((await styx.owner("entries")).items.map((entry: any) => entry.epoch)).toEqual([2, 1, 1]);
  await styx.init("heir", "--inherit", "ada");
  expect((await styx.golem("heir", "recall", "Eve")).hits[0].content).toBe("Eve is gone");
  expect(wallet.signed).toEqual(["SignIn", "Charter"]);

  const sent = JSON.stringify(
    styx.relay.asked.map(({ url, headers, body }) => [url, headers, body.toString()]),
  );
  for (const secret of [wallet.key, ...wallet.keySignatures]) expect(sent).not.toContain(secret.slice(2, 50));
  expect(sent.replaceAll("-", "")).not.toContain(code.replaceAll("-", ""));
});

test("each golem shows its lineage, when it was seen, and what it spent", async () => {
  await styx.init("ada");
  await learn("ada", "Gas is cheapest at dawn");
  await styx.golem("ada", "die");
  await styx.init("bo", "--inherit", "ada");
  const { uploaded } = await learn("bo", "And at dusk");
  const page = await signedIn(styx);
  await sees(card(page, "bo"), "ada → bo generation 2");
  await sees(card(page, "bo"), /just now|1 minute ago/);
  await sees(
    card(page, "bo"),
    `${uploaded.reduce((sum: number, one: any) => sum + Number(one.cost), 0) / 1e6} USDC`,
  );
  await sees(card(page, "ada"), "First of its line");
  await sees(card(page, "ada"), "Dead");
});

test("after a rekey, the recovery code enrols and revokes, whatever another machine did meanwhile", async () => {
  const old = (await styx.init("ada")).recovery_code;
  await learn("ada", "From before the rekey");
  const code = (await styx.owner("rekey")).recovery_code;
  const page = await signedIn(styx, { code });
  await sees(card(page, "ada"), "First of its line");
  await styx.init("cy");
  const { pairing_request } = await enrol(page, "bo");
  await revoke(page, "ada");
  await sees(page, "ada is revoked");
  await styx.golem("bo", "restore", "--golem", "ada");
  await Promise.all(["bo", "cy"].map((name) => learn(name, "Under the third key")));
  expect((await styx.owner("entries")).items.map((entry: any) => entry.epoch)).toEqual([3, 3, 1]);

  await approve(page, pairing_request);
  await sees(page, "This key is enrolled already, as bo");
  await page.keyboard.press("Escape");
  await approve(page, (await styx.golem("other", "init", "--pair", "--name", "CY")).pairing_request);
  await button(page, "Approve").click();
  await sees(page, "You have a golem named cy");
  await page.keyboard.press("Escape");
  await button(page, "Lock").click();
  await typeSecret(page, "Recovery code", old);
  await sees(page, "a rekey ended it");
});

test("a server that adds a golem, or undoes a revocation, is given no key", async () => {
  await styx.init("ada");
  await styx.init("eve");
  let before: any;
  styx.relay.rewrite("/v1/styx/account", (account) => void (before ??= account));
  const page = await signedIn(styx);
  await revoke(page, "eve");
  await sees(page, "eve is revoked");
  const changes = () =>
    styx.relay.asked.filter(({ method, url }) => method === "POST" && url.includes("/golems")).length;

  styx.relay.rewrite("/v1/styx/account", ({ roster }) => void (roster.message.members[1].revoked_in = 0));
  await revoke(page, "ada");
  await sees(page, "that your key did not sign");
  styx.relay.rewrite("/v1/styx/account", () => before);
  await button(page, "Revoke and change the key").click();
  await sees(page, "It may undo a revocation");
  expect(changes()).toBe(1);

  await page.reload();
  await typeSecret(page, "Private key", styx.ownerKey);
  await sees(page, "Your Vault is still locked");
  await goTo(page, "Vault");
  await button(page, "Forget it, and trust the server's").click();
  await page.getByRole("heading", { name: "Vault", exact: true }).waitFor();
});

test("a server cannot hide a golem, call it revoked, or pass the owner off as a new one", async () => {
  await styx.init("ada");
  await styx.init("eve");
  styx.relay.rewrite("/v1/styx/golems", ({ items: [ada] }) => ({
    items: [{ ...ada, revoked_at: ada.enrolled_at }],
  }));
  const page = await signedIn(styx);
  for (const name of ["ada", "eve"]) await button(card(page, name), "Revoke").waitFor();

  await button(page, "Lock").click();
  const [own, other] = [new TestWallet(styx.ownerKey).address, new TestWallet().address];
  for (const [owner, refusal] of [
    [`0x${own.slice(2).toUpperCase()}`, "named no account"],
    [other, "Styx now says"],
  ]) {
    styx.relay.meddle = ({ url }, answer) =>
      url === "/v1/styx/sessions"
        ? { ...answer, body: Buffer.from(answer.body.toString().replace(own, owner)) }
        : answer;
    await typeSecret(page, "Private key", styx.ownerKey);
    await sees(page, refusal);
  }
});

test("a dialog stays until its work is done, and a section opens while the server is away", async () => {
  await styx.init("ada");
  const page = await signedIn(styx);
  await approve(page, (await styx.golem("bo", "init", "--pair", "--name", "bo")).pairing_request);
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  styx.relay.meddle = ({ method }, answer) => (method === "POST" ? held.then(() => answer) : answer);
  await button(page, "Approve").click();
  for (const key of ["Escape", "Escape", "Escape"]) await page.keyboard.press(key);
  await button(page, "Close").click();
  release();
  await button(page, "Done").click();

  await page.waitForLoadState("networkidle");
  styx.relay.meddle = () => null;
  await goTo(page, "Vault");
  await sees(page, "Styx cannot be reached");
  styx.relay.behave();
  await button(page, "Try again").click();
  await sees(page, "The Vault is empty");
});
