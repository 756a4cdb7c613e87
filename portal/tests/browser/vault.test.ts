import type { Page } from "playwright-core";
import { afterEach, expect, test } from "vitest";

import { button, expectAccessible, sees, signedIn } from "../support/browser";
import { Styx } from "../support/styx";
import { TestWallet } from "../support/wallet";
import { backUp, newest, put } from "./vault-golem";

const DAY_MS = 86_400_000;

let styx: Styx;
afterEach(() => styx.stop());

async function start(settings?: Record<string, string>) {
  styx = await Styx.start(settings);
  return styx.init("ada");
}

async function learn(name: string, text: string) {
  await styx.golem(name, "remember", text);
  return backUp(styx, name);
}

function expireIn(days: number, ...entries: { id: string }[]) {
  const ids = entries.map(({ id }) => `'${id}'`).join();
  styx.sql(`UPDATE vault_entries SET expires_at = ${Date.now() + days * DAY_MS} WHERE id IN (${ids})`);
}

const row = (page: Page, name: string) =>
  page.getByRole("row").filter({ has: page.getByRole("link", { name }) });
const listed = (page: Page) =>
  page
    .getByRole("table")
    .getByRole("link")
    .evaluateAll((links) => links.map((link) => link.ariaLabel));
const credit = async () => Number((await styx.owner("credit")).credit);
const expiry = async (type: string) => Date.parse((await newest(styx, "ada", type)).expires_at);

test("the list is filtered by golem, type and date, and comes in pages", async () => {
  const ada = await start();
  const page = await signedIn(styx, { at: "/vault" });
  await sees(page, "The Vault is empty");
  await styx.init("bo");
  const old = await learn("ada", "One");
  await put(styx, "ada", "Two");
  await learn("bo", "Three");
  styx.sql(
    `UPDATE vault_entries SET created_at = ${Date.parse("2025-03-09T23:59:00Z")} WHERE id = '${old.id}'`,
  );

  await page.goto(`${styx.relay.url}/#/vault?golem=${ada.id}`);
  await expect.poll(() => listed(page)).toEqual(["File 1 of ada", "Bundle 1 of ada"]);
  await page.getByLabel("Golem").selectOption("");
  await page.getByLabel("Type").selectOption("Bundle");
  await expect.poll(async () => (await listed(page)).length).toBe(2);
  await page.getByLabel("To", { exact: true }).fill("2025-03-09");
  await expect.poll(() => listed(page)).toEqual(["Bundle 1 of ada"]);
  expect(page.url()).toContain("#/vault?type=grimoire_bundle&to=2025-03-09");
  await page.getByLabel("From").fill("2025-03-10");
  await page.getByRole("link", { name: "Clear the filters" }).click();
  await expect.poll(async () => (await listed(page)).length).toBe(3);

  await page.route(/\/entries\?/, (route) => route.continue({ url: `${route.request().url()}&limit=1` }));
  await page.getByLabel("Golem").selectOption("ada");
  await page.getByLabel("From").fill("2020-01-01");
  await button(page, "Show more").click();
  await expect.poll(() => listed(page)).toEqual(["File 1 of ada", "Bundle 1 of ada"]);
});

test("the warning before expiry says what the sweeper then does", async () => {
  await start();
  const entries = [
    await learn("ada", "One"),
    await learn("ada", "Two"),
    await put(styx, "ada", "a"),
    await put(styx, "ada", "b"),
  ];
  await styx.golem("ada", "remember", "Three");
  await styx.golem("ada", "sync");
  entries.push(await newest(styx, "ada", "grimoire_delta"));
  await put(styx, "ada", "far off");
  expireIn(2.2, ...entries);

  const page = await signedIn(styx, { at: `/vault/${entries[3].id}` });
  await sees(page, "Will not be renewed: it is not pinned");
  await button(page, "Pin").click();
  await sees(page, "Will be renewed from credit");
  await page.getByRole("link", { name: "All entries" }).click();
  await sees(row(page, "Bundle 1"), "Will not be renewed: it is not in the newest backup");
  await sees(row(page, "File 1"), "Will not be renewed: it is not pinned");
  for (const name of ["Bundle 2", "Delta 1", "File 2"])
    await sees(row(page, name), "Will be renewed from credit");
  await sees(row(page, "File 2"), "Pinned");
  expect(await page.getByText("Expires in 2 days").count()).toBe(5);
  await expectAccessible(page);

  await row(page, "Delta 1").getByRole("link").click();
  await button(page, "Stop renewing").click();
  await sees(page, "Will not be renewed: renewal is off");
  styx.admin("admin", "sweep");
  const { items } = await styx.golem("ada", "vault", "list");
  const isRenewed = ({ id }: any) =>
    Date.parse(items.find((item: any) => item.id === id).expires_at) > Date.now() + 7 * DAY_MS;
  expect(entries.map(isRenewed)).toEqual([false, true, false, true, false]);
});

test("an expired entry says so, and opens once it is extended from credit", async () => {
  const { recovery_code: code } = await start();
  const [bundle, file] = [await learn("ada", "Back from the dead"), await put(styx, "ada", "a")];
  expireIn(-3, bundle);
  expireIn(-31, file);
  const [before, price] = [await credit(), 2_000 + Math.ceil((bundle.size * 30 * 2_000) / 1e9)];
  const page = await signedIn(styx, { code, at: `/vault/${bundle.id}` });
  await sees(page.getByRole("alert"), /This entry expired on .* Extend it by/);
  await button(page, "Extend").click();
  await sees(page, "A recovery code has no wallet");
  await page.getByRole("radio", { name: new RegExp(`^30 days.*0.00${price}`) }).check();
  await expectAccessible(page);
  await button(page, "Pay and extend").click();
  await sees(page, "Back from the dead");
  expect(before - (await credit())).toBe(price);
  expect(Math.round(((await expiry("grimoire_bundle")) - Date.now()) / DAY_MS)).toBe(30);

  await page.goto(`${styx.relay.url}/#/vault/${file.id}`);
  await sees(page, "too long ago to extend");
  expect(await button(page, "Extend").count()).toBe(0);
});

test("the wallet pays by x402, and once, though a reply is lost and the dialog is closed", async () => {
  await start();
  const file = await put(styx, "ada", "a");
  expireIn(1, file);
  const [wallet, before] = [new TestWallet(styx.ownerKey), await expiry("file")];
  await styx.owner("renewal", file.id, "on");
  const page = await signedIn(styx, { wallet, at: "/vault" });
  await sees(page, "Will not be renewed: too little credit");
  await button(page, "Extend File 1 of ada").click();
  await page.getByRole("radio", { name: /^7 days/ }).check();
  await page.getByRole("radio", { name: /^Wallet/, checked: true }).waitFor();
  styx.relay.meddle = (asked, answer) => (asked.headers["payment-signature"] ? null : answer);
  await button(page, "Pay and extend").click();
  await sees(page, "Styx cannot be reached");
  await button(page, "Cancel").click();
  styx.relay.behave();
  await button(page, "Extend File 1 of ada").click();
  await sees(page, "This extension got no answer");
  expect(await page.getByRole("radio", { name: /^30 days/ }).isDisabled()).toBe(true);
  await button(page, "Pay and extend").click();
  await sees(page, "File 1 is kept until");
  expect(wallet.signed.filter((type) => type === "TransferWithAuthorization")).toHaveLength(1);
  expect((await expiry("file")) - before).toBe(7 * DAY_MS);
  await expect.poll(() => page.getByText(/^Expires in/).count()).toBe(0);
});

test("a free server names no price, and can drop an expiry", async () => {
  await start({ STYX_PAYMENTS: "free" });
  expireIn(20, await put(styx, "ada", "a"));
  const page = await signedIn(styx, { at: "/vault" });
  await button(page, "Extend File 1 of ada").click();
  await page.getByRole("radio", { name: "No expiry" }).check();
  expect(await page.getByRole("dialog").innerText()).not.toContain("USDC");
  await button(page, "Extend").click();
  await sees(row(page, "File 1"), "Never");
});

test("deleting asks first, and warns of the newest backup", async () => {
  await start();
  await learn("ada", "One");
  const bundle = await learn("ada", "Two");
  await styx.golem("ada", "remember", "Three");
  await styx.golem("ada", "sync");
  const page = await signedIn(styx, { at: "/vault" });
  await button(page, "Delete Delta 1 of ada").click();
  await sees(page, "This is part of ada's newest backup");
  await page.keyboard.press("Escape");
  await button(page, "Delete Bundle 1 of ada").click();
  await button(page, "Delete for good").waitFor();
  expect(await page.getByRole("dialog").innerText()).not.toContain("newest");
  await button(page, "Delete for good").click();
  await expect.poll(() => listed(page)).toEqual(["Delta 1 of ada", "Bundle 2 of ada"]);

  await row(page, "Bundle 2").getByRole("link").click();
  await button(page, "Delete").click();
  await sees(page, "This is ada's newest bundle");
  await expectAccessible(page);
  await button(page, "Delete for good").click();
  await expect.poll(() => listed(page)).toEqual(["Delta 1 of ada"]);
  expect(await newest(styx, "ada", "grimoire_bundle")).toBeUndefined();
  await page.goto(`${styx.relay.url}/#/vault/${bundle.id}`);
  await sees(page, "It was deleted");
});
