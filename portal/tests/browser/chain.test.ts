// With real USDC's rules: on a local Base, through the official facilitator.

import { expect, onTestFinished, test } from "vitest";

import { button, goTo, sees, signedIn } from "../support/browser";
import { startChain } from "../support/chain";
import { Styx } from "../support/styx";
import { TestWallet } from "../support/wallet";

test("a wallet tops up and withdraws on the chain, and enrols a golem under its ERC-8004 id", async () => {
  const chain = await startChain(8453);
  onTestFinished(() => chain.stop());
  const styx = await Styx.start({ ...chain.settings, STYX_CONFIRMATIONS: "1" });
  onTestFinished(() => styx.stop());
  await styx.init("ada");
  const wallet = new TestWallet(styx.ownerKey);
  const held = async ({ address }: TestWallet) => (await chain.op("balance", { address })).usdc;
  await chain.op("fund", { address: wallet.address, usdc: "10000000" });

  const page = await signedIn(styx, { wallet, at: "/billing" });
  await button(page, "Top up").first().click();
  await page.getByLabel("Amount in USDC").fill("4.02");
  await button(page, "Pay 4.02 USDC").click();
  await sees(page, "is in your credit");
  expect([await held(wallet), await held(chain.treasury)]).toEqual(["5980000", "4020000"]);

  await button(page, "Withdraw").click();
  await page.getByLabel("Amount in USDC").fill("3");
  await button(page, "Review").click();
  await button(page, "Sign and withdraw").click();
  await expect.poll(() => held(wallet), { timeout: 120_000 }).toBe("8980000");

  const strangers = await chain.op("register", { owner: chain.treasury.address });
  const own = await chain.op("register", { owner: wallet.address });
  await goTo(page, "Golems");
  await button(page, "Enrol a golem").click();
  await page
    .getByLabel("Pairing request")
    .fill((await styx.golem("bo", "init", "--pair", "--name", "bo")).pairing_request);
  await button(page, "Continue").click();
  for (const [{ id }, result] of [
    [strangers, "belongs to"],
    [own, "bo is enrolled"],
  ]) {
    await page.getByLabel("ERC-8004 id").fill(`${id}`);
    await button(page, "Approve").click();
    await sees(page, result);
  }
  expect((await styx.owner("list")).items[1].agent.id).toBe(Number(own.id));
});
