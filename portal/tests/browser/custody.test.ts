// What the Rust golem sealed, the browser opens, however the owner holds its key; and nothing secret leaves.

import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { fromHex } from "styx-client/internal/bytes";
import { keyMessage, rootOf, rootSignerKey, sekOf } from "styx-client/internal/keys";
import { keySigner } from "styx-client/internal/signer";
import { afterAll, beforeAll, expect, test } from "vitest";

import { button, saved, sees, typeSecret, visit } from "../support/browser";
import { Styx } from "../support/styx";
import { TestWallet } from "../support/wallet";
import { backUp, importing } from "./vault-golem";

const [PLAINTEXT, TERM] = ["The ferryman takes one obol, never two", "ferryman"];

let styx: Styx;
let code: string;
let bundle: { id: string };
/** In every spelling that would give one away. */
let secrets: Buffer[];

/** Base64 depends on where in a longer text the bytes start, so there are three, less their ragged ends. */
function spellings(bytes: Buffer) {
  const hex = bytes.toString("hex");
  const shifted = [0, 1, 2].map((shift) => Buffer.concat([Buffer.alloc(shift), bytes]));
  const base64 = shifted.flatMap((one) => [one.toString("base64"), one.toString("base64url")]);
  const texts = [
    hex,
    hex.toUpperCase(),
    bytes.join(","),
    ...base64.map((text) => text.replace(/=+$/, "").slice(3, -1)),
  ];
  return [bytes, ...texts.map((text) => Buffer.from(text))];
}

function leaksIn(...parts: (string | Buffer)[]) {
  const all = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return secrets.filter((secret) => all.includes(secret)).map((secret) => secret.toString());
}

beforeAll(async () => {
  styx = await Styx.start();
  code = (await styx.init("ada")).recovery_code;
  // A revocation, so that the bundle is of a later epoch than the first.
  await styx.init("bo");
  await styx.owner("revoke", "bo");
  await importing(styx, "ada", [{ content: PLAINTEXT }, { content: "Gas is cheapest at dawn" }]);
  bundle = await backUp(styx, "ada");
  await styx.golem("ada", "vault", "download", bundle.id, "--output", "bundle.jsonl");

  const signature = await keySigner(fromHex(styx.ownerKey)).signText(keyMessage(1));
  const root = rootOf(signature)!;
  const keys = [
    fromHex(styx.ownerKey),
    fromHex(signature).slice(0, 32),
    fromHex(signature).slice(32, 64),
    root,
    rootSignerKey(root),
    sekOf(root, 1),
    sekOf(root, 2),
  ];
  const texts = [code, code.replaceAll("-", ""), PLAINTEXT, TERM, "cheapest"];
  secrets = [...keys, ...texts].flatMap((secret) => spellings(Buffer.from(secret)));
});
afterAll(() => styx.stop());

const CUSTODIES: Record<string, (page: Page) => Promise<void>> = {
  "a browser wallet": (page) => button(page, "Test Wallet").click(),
  "a pasted private key": (page) => typeSecret(page, "Private key", styx.ownerKey),
  "a key file": async (page) => {
    await button(page, "Key file").click();
    await page.getByLabel("Key file", { exact: true }).setInputFiles(styx.path("owner.key"));
    await button(page, "Unlock").click();
  },
  "a recovery code": (page) => typeSecret(page, "Recovery code", code),
};

test.each(Object.keys(CUSTODIES))("%s opens a backup, and no secret is sent or stored", async (custody) => {
  styx.relay.asked.length = 0;
  const wallet = custody === "a browser wallet" ? new TestWallet(styx.ownerKey) : undefined;
  const page = await visit(styx, { wallet, at: "/vault" });
  await CUSTODIES[custody](page);
  await page.getByRole("link", { name: "Bundle 1 of ada" }).click();
  await page.getByLabel("Search", { exact: true }).fill(TERM);
  await sees(page, "1 of 2 entries");
  await sees(page.getByRole("region", { name: "Selected entry" }), PLAINTEXT);
  const file = await saved(button(page, "Download"));
  expect(file).toEqual({
    name: "ada-grimoire_bundle-1.jsonl",
    bytes: readFileSync(styx.path("bundle.jsonl")),
  });
  await button(page, "Extend").click();
  if (wallet) await page.getByRole("radio", { name: /Wallet/ }).check();
  await button(page, "Pay and extend").click();
  await sees(page, "is kept until");

  const stored = await page.evaluate(async () => ({
    text: JSON.stringify([
      { ...localStorage },
      { ...sessionStorage },
      location.href,
      history.state,
      document.title,
    ]),
    others: [...(await indexedDB.databases()), ...(await caches.keys())],
  }));
  expect([...stored.others, ...(await page.context().cookies())]).toEqual([]);
  expect(leaksIn(stored.text)).toEqual([]);

  expect(page.workers()).not.toEqual([]);
  await button(page, "Lock").click();
  await expect.poll(() => page.workers().length).toBe(0);
  expect(leaksIn(await page.content())).toEqual([]);

  const { asked } = styx.relay;
  expect(asked.map(({ url }) => url)).toContain(`/v1/styx/entries/${bundle.id}/content`);
  const sent = asked.flatMap(({ url, headers, body }) => [
    decodeURIComponent(url),
    JSON.stringify(headers),
    Buffer.from(String(headers["payment-signature"] ?? ""), "base64"),
    body,
  ]);
  expect(leaksIn(...sent)).toEqual([]);
  // The search above would have found them.
  for (const secret of [styx.ownerKey, ...(wallet?.keySignatures ?? []), btoa(`{"a":"${PLAINTEXT}"}`)]) {
    expect(leaksIn(secret)).not.toEqual([]);
  }
});
