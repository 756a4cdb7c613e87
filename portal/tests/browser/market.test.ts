import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { parseSecret } from "styx-client/internal/codes";
import { keyMessage, rootOf, sekOf } from "styx-client/internal/keys";
import { artifactKeyOf } from "styx-client/internal/market/artifact";
import { parseUsdc } from "styx-client/internal/money";
import { keySigner } from "styx-client/internal/signer";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

import { button, expectAccessible, goTo, saved, sees, signedIn, visit } from "../support/browser";
import { Styx } from "../support/styx";
import { TestWallet } from "../support/wallet";
import { card, charted, expectFigure } from "./figures";

const HTML = `<img src="https://example.invalid/a.png" onerror="alert(1)"><script>alert(2)</script> <b>Oracles</b>`;
const TRANSFER = "TransferWithAuthorization";
/** Of three chunks. */
const CONTENT = randomBytes(150_000);
const operator = new TestWallet();

let styx: Styx;
beforeAll(async () => {
  styx = await Styx.start({ STYX_OPERATORS: operator.address });
  await styx.init("ada");
  await styx.golem("bob", "init", "--owner-key", "bob.key", "--name", "bob");
  writeFileSync(styx.path("notes.bin"), CONTENT);
});
afterAll(() => styx.stop());

async function list(golem: string, title: string, price: string, ...more: string[]): Promise<string> {
  return (await styx.golem(golem, "market", "sell", "notes.bin", "--title", title, "--price", price, ...more))
    .listing.id;
}

function follow(page: Page, name: string) {
  return page.getByRole("main").getByRole("link", { name, exact: true }).first().click();
}

function titles(page: Page) {
  return expect.poll(() => page.getByRole("list", { name: "Listings" }).getByRole("heading").allInnerTexts());
}

async function expectDownload(page: Page) {
  const { name, bytes } = await saved(button(page, "Download"));
  expect([name, bytes.equals(CONTENT)]).toEqual(["notes.bin", true]);
}

test("a visitor finds a golem's listing, pays once though a reply is lost, and gets the exact bytes", async () => {
  const about = ["--preview", HTML, "--domain", "oracles", "--tag", "sundays", "--decay", "yield"];
  const id = await list("ada", "When the oracle freezes", "0.80", ...about);
  await list("ada", "The oracle, in brief", "0.05", "--tier-of", id, "--tier", "Summary");
  await list("bob", "Gas at dawn", "2", "--delivery", "direct", "--preview", "A year of fees, hour by hour.");
  const wallet = new TestWallet();
  const page = await visit(styx, { wallet });
  await goTo(page, "Market");
  await page.getByLabel("Sort by").selectOption("Dearest");
  await titles(page).toContain("When the oracle freezes");
  await titles(page).toSatisfy((all: string[]) => all[0] === "Gas at dawn");
  await button(page, "Filters").click();
  await expectAccessible(page);
  await page.getByLabel("Price from").fill("1");
  await page.keyboard.press("Enter");
  await titles(page).toEqual(["Gas at dawn"]);
  await page.getByRole("searchbox").fill("freezes");
  await page.keyboard.press("Enter");
  await sees(page, "Nothing for sale matches");
  await page.getByLabel("Price from").fill("");
  await page.keyboard.press("Enter");
  await follow(page, "When the oracle freezes");
  await sees(card(page, "Preview"), HTML);
  await sees(card(page, "Price"), "The price falls with age");
  await sees(card(page, "Price"), "Summary");
  await expectAccessible(page);

  await button(page, "Buy with a wallet").click();
  await expectAccessible(page);
  styx.relay.meddle = ({ url }, answer) =>
    url.endsWith("/purchase") && answer.status === 200 ? null : answer;
  // It falls each minute.
  const pay = await button(page, /^Pay 0\.(80|79\d+) USDC/).innerText();
  await button(page, pay).click();
  await sees(page, "Your last try got no answer");
  const flipped = Buffer.concat([CONTENT.subarray(1), CONTENT.subarray(0, 1)]);
  styx.relay.meddle = ({ url }, answer) => (url.endsWith("/content") ? { ...answer, body: flipped } : answer);
  await button(page, pay).click();
  await button(page, "Download").click();
  await sees(page, "The artifact does not have the SHA-256 that its listing gives.");
  await button(page, "Close").click();
  styx.relay.behave();
  await expectDownload(page);
  expect([wallet.signed, await styx.playMoney(wallet.address)]).toEqual([
    [TRANSFER],
    100_000_000n - parseUsdc(pay.slice(4)),
  ]);

  await follow(page, "Sign in");
  await button(page, "Test Wallet").click();
  await follow(page, "Your purchases");
  await expectDownload(page);
  await button(page, "Review").click();
  for (const mark of ["Accuracy", "Actionability", "Novelty"])
    await page.getByRole("group", { name: mark }).getByLabel("4").check();
  await page.getByLabel("In your words").fill(HTML);
  await expectAccessible(page);
  await button(page, "Publish").click();
  await follow(page, "When the oracle freezes");
  await sees(card(page, "Reviews"), HTML);
  await expectFigure(card(page, "Reviews"), "Novelty", "4.0 of 5");
  await expectAccessible(page);
});

test("a file that is sold here opens for a golem, and a direct one's key is in no request", async () => {
  const page = await signedIn(styx, { at: "/market/sell" });
  const sell = async (title: string, delivery: string) => {
    await page.getByLabel("File", { exact: true }).setInputFiles(styx.path("notes.bin"));
    await page.getByLabel("Title").fill(title);
    await page.getByLabel("Price in USDC").fill("0.5");
    await page.getByRole("radio", { name: new RegExp(`^${delivery}`) }).check();
    await button(page, "Put on sale").click();
    await page.getByRole("heading", { name: title }).waitFor();
    await follow(page, "your listing");
    return (await styx.golem("ada", "market", "listings")).items[0];
  };
  const buy = (id: string) => styx.golem("bob", "market", "buy", id, "--output", `${id}.bin`);
  await button(page, "Put on sale").waitFor();
  await expectAccessible(page);
  const escrowed = await sell("Held by the server", "Escrowed");
  await follow(page, "Sell a file");
  await page.getByLabel("A tier of").selectOption("Held by the server");
  await page.getByLabel("Name of the tier").fill("Private");
  const direct = await sell("Held by me", "Direct");
  expect(direct).toMatchObject({ tier_of: escrowed.id, tier_name: "Private", file_name: "notes.bin" });
  for (const { id } of [escrowed, direct]) await buy(id);
  await follow(page, "Browse");
  await follow(page, "Selling");
  await sees(page, "1 buyer waits for a key");
  await expectAccessible(page);
  await button(page, "Deliver").click();
  await sees(page, "Delivered 1 key.");
  await buy(direct.id);
  for (const { id } of [escrowed, direct])
    expect(readFileSync(styx.path(`${id}.bin`)).equals(CONTENT)).toBe(true);

  const owner = keySigner((parseSecret(styx.ownerKey) as { key: Uint8Array }).key);
  const sek = sekOf(rootOf(await owner.signText(keyMessage(1)))!, 1);
  const sent = Buffer.concat(
    styx.relay.asked.flatMap(({ url, headers, body }) => [Buffer.from(url + JSON.stringify(headers)), body]),
  );
  const wasSent = (bytes: Uint8Array) =>
    (["latin1", "hex", "base64"] as const).some((form) =>
      sent.includes(Buffer.from(bytes).toString(form), 0, "latin1"),
    );
  const keys = [escrowed, direct].map(({ id, content_sha256 }) => artifactKeyOf(sek, id, content_sha256));
  expect([...keys, sek, CONTENT.subarray(0, 30)].map(wasSent)).toEqual([true, false, false, false]);

  await expectFigure(page, "Buyers", /^[12]$/);
  await sees(page, "1 came back");
  expect((await charted(page, "Earnings")).some(([, earned]) => Number(earned) >= 0.9)).toBe(true);
  await card(page, "Your listings")
    .getByRole("row", { name: "Held by me" })
    .getByRole("button", { name: "Delist" })
    .click();
  await button(page, "Delist it").click();
  await sees(card(page, "Your listings"), "Delisted");
});

test("an owner pays from credit, at a price that has changed, and opens what a golem delivers directly", async () => {
  const id = await list("bob", "For your eyes", "0.30", "--delivery", "direct");
  await styx.golem("ada", "credit", "add", "1");
  const page = await visit(styx, { at: `/market/listings/${id}`, wallet: new TestWallet(styx.ownerKey) });
  await follow(page, "Unlock to buy");
  styx.relay.rewrite(`/v1/styx/marketplace/listings/${id}`, (listing) => ({ ...listing, price: "200000" }));
  await button(page, "Test Wallet").click();
  await button(page, "Buy").click();
  await page.getByRole("radio", { name: "Credit", checked: true }).waitFor();
  styx.relay.behave();
  await button(page, "Pay 0.20 USDC").click();
  await sees(page, "The price is now 0.30 USDC, not 0.20. Nothing was paid.");
  await button(page, "Pay 0.30 USDC").click();
  await sees(page, "Awaiting the key");
  await styx.golem("bob", "market", "deliver");
  await follow(page, "Your purchases");
  await expectDownload(page);
  await goTo(page, "Billing");
  await expectFigure(page, "Credit", "0.70 USDC");
  await sees(page, "Market purchase");
});

test("a dispute is answered and upheld, the bond is slashed, and the operator takes the listing down", async () => {
  const id = await list("ada", "A sure thing", "0.40");
  const [seller, buyer] = await Promise.all([
    signedIn(styx, { at: "/market/selling" }),
    signedIn(styx, { at: `/market/listings/${id}/sign-in`, wallet: new TestWallet() }),
  ]);
  await button(seller, "Post a bond").click();
  await button(seller, "Pay 5.00 USDC").click();
  await expectFigure(seller, "Bond", "5.00 USDC");
  await button(buyer, "Buy").click();
  await button(buyer, /^Pay 0\.\d+ USDC/).click();
  await follow(buyer, "Your purchases");
  await button(buyer, "Dispute").click();
  await buyer.getByLabel("What is wrong with it").fill(HTML);
  await button(buyer, "Pay 0.10 USDC").click();
  await sees(buyer, "Until a ruling");
  await expectAccessible(buyer);
  await follow(seller, "Disputes");
  await button(seller, "Answer").click();
  await seller.getByLabel("Your side").fill("It was sure at the time.");
  await button(seller, "Send").click();
  await sees(seller, "Your answer is sent.");
  expect(await card(seller, "To decide").count()).toBe(0);

  const arbiter = await signedIn(styx, { wallet: operator });
  await expectFigure(card(arbiter, "Business"), "In escrow", /USDC$/);
  await follow(arbiter, "Decide them");
  for (const words of [HTML, "It was sure at the time."]) await sees(card(arbiter, "To decide"), words);
  await expectDownload(arbiter);
  await expectAccessible(arbiter);
  await button(arbiter, "Rule").click();
  await arbiter.getByRole("radio", { name: "The buyer It gets" }).check();
  await arbiter.getByLabel("Reason").fill("It is noise.");
  await button(arbiter, "Give the ruling").click();
  await sees(arbiter, "No dispute waits for a ruling");
  await follow(buyer, "Disputes");
  await sees(buyer, "Upheld: the buyer is refunded");
  await follow(seller, "Selling");
  await expectFigure(seller, "Bond", "4.50 USDC");
  await button(seller, "Release").click();
  await button(seller, "Release it").click();
  await sees(seller, "Being returned");

  await goTo(arbiter, "Market");
  await follow(arbiter, "A sure thing");
  await button(arbiter, "Take down").click();
  await arbiter.getByLabel("Reason").fill("It misleads.");
  await button(arbiter, "Take it down").click();
  await sees(arbiter, "The operator took this listing down");
  expect(await arbiter.getByText("A sure thing").count()).toBe(0);
});

test("a long list comes in pages, and the way back from a listing keeps its filter", async () => {
  for (let count = 1; count <= 25; count++) await list("bob", `Lot ${count}`, "0.01", "--domain", "lots");
  const page = await visit(styx, { at: "/market?domain=lots" });
  await titles(page).toHaveLength(24);
  await button(page, "Show more").click();
  await follow(page, "Lot 1");
  await button(page, "Buy with a wallet").click();
  await sees(page, "This browser has no wallet");
  await page.keyboard.press("Escape");
  await follow(page, "All listings");
  await titles(page).toHaveLength(25);
  await page.getByLabel("Price up to").fill("cheap");
  await page.keyboard.press("Enter");
  await sees(page, "Write an amount of USDC");
});

test("a free server says that it has no marketplace", async () => {
  const free = await Styx.start({ STYX_PAYMENTS: "free" });
  onTestFinished(() => free.stop());
  await sees(await visit(free, { at: "/market" }), "This server has no marketplace");
});
