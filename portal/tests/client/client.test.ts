// The package as a developer uses it, from Node, against the real server and the real golem.

import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { parseUsdc, signIn, type Credential } from "styx-client";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";

import { Styx } from "../support/styx";

const PORTAL = join(import.meta.dirname, "../..");
const NOTE = "The oracle never lags on a weekend";
const REPORT = "Three oracles froze in May";
const maxSpend = parseUsdc("1");

let styx: Styx;
let ada: { golem: string; key: string; code: string };
let listings: { escrowed: string; direct: string };
beforeAll(async () => {
  styx = await Styx.start({ STYX_LETHE_DELAY: "0s" });
  const { owner, recovery_code } = await styx.init("ada", "--searchable");
  const key = styx.read("ada/golem.key").trim();
  const golem = privateKeyToAccount(`0x${key.replace(/^0x/, "")}`).address.toLowerCase();
  ada = { golem, key, code: recovery_code };
  styx.admin("admin", "score", owner, "100");
  await styx.golem("ada", "credit", "add", "1");
  await styx.golem("ada", "remember", "--kind", "warning", "--domain", "lending", NOTE);
  await styx.golem("ada", "sync");
  await styx.golem("ada", "lethe", "on");
  await styx.golem("ada", "lethe", "publish");
  writeFileSync(styx.path("report.txt"), REPORT);
  const sell = async (...more: string[]) =>
    (
      await styx.golem(
        "ada",
        "market",
        "sell",
        "report.txt",
        "--title",
        "An oracle report",
        "--price",
        "0.25",
        ...more,
      )
    ).listing.id;
  listings = { escrowed: await sell(), direct: await sell("--delivery", "direct") };
  const lethe = async () => (await fetch(`${styx.relay.url}/v1/styx/lethe`)).json();
  await vi.waitUntil(async () => (await lethe()).domains.some(({ entries }: any) => entries > 0), {
    timeout: 30_000,
  });
});
afterEach(() => styx.relay.behave());
afterAll(() => styx.stop());

async function client(credential: Credential = styx.ownerKey, options = {}) {
  const signedIn = await signIn(`${styx.relay.url}/`, credential, options);
  onTestFinished(() => signedIn.close());
  return signedIn;
}

const text = (bytes: Uint8Array) => Buffer.from(bytes).toString();
const refused = (call: Promise<unknown>, code: string) => expect(call).rejects.toMatchObject({ code });

test("the manual's example runs, in plain Node on the compiled package", async () => {
  const manual = readFileSync(join(PORTAL, "../docs/typescript.md"), "utf8");
  const node = (args: string[], env = {}) =>
    promisify(execFile)(process.execPath, args, { cwd: PORTAL, env });
  await node([
    "node_modules/typescript/bin/tsc",
    "--project",
    "client",
    "--noCheck",
    "--declaration",
    "false",
  ]);
  const { stdout } = await node(["--input-type=module", "--eval", /```js\n(.*?)```/s.exec(manual)![1]], {
    STYX_URL: styx.relay.url,
    OWNER_KEY: randomBytes(32).toString("hex"),
    GOLEM_KEY: randomBytes(32).toString("hex"),
  });
  expect(stdout).toBe(`Stored: Gas is cheapest at dawn\nLethe: ${NOTE}\nBought: ${REPORT}\n`);
});

test("a golem opens what was sealed here, and this opens what the golem sealed", async () => {
  const { vault, open } = await client(ada.code);
  // Nothing; a frame that fills one chunk exactly; two whole blocks; and a ragged end.
  for (const [index, size] of [0, 65_536 - 9, 256 << 10, 300_001].entries()) {
    const content = randomBytes(size);
    const entry = await vault.put(content, { author: ada.key });
    expect(entry).toMatchObject({ type: "file", golem: ada.golem, ttl: "90d", sequence: index + 1 });
    await styx.golem("ada", "vault", "download", entry.id, "-o", entry.id);
    expect(readFileSync(styx.path(entry.id)).equals(content)).toBe(true);
    expect(content.equals((await vault.get(entry.id)).content)).toBe(true);
  }
  const bundles = [];
  for await (const entry of vault.list({ golem: ada.golem, type: "grimoire_bundle" })) bundles.push(entry);
  expect(text((await open(await vault.getSealed(bundles[0].id))).content)).toContain(NOTE);
});

test("what is altered, forged or by a revoked golem is refused, and sealing follows the epoch", async () => {
  const stored = new Map<string, string>();
  const storage = {
    getItem: (name: string) => stored.get(name) ?? null,
    setItem: stored.set.bind(stored),
    removeItem: stored.delete.bind(stored),
  };
  const [owner, author] = [await client(styx.ownerKey, { storage }), generatePrivateKey()];
  await refused(owner.seal("Hello", { author }), "unknown_author");
  await refused(owner.enrol("no spaces", author), "invalid_request");
  await owner.enrol("scribe", author);
  const sealed = await owner.seal("Hello", { author });
  const altered = (at: number) => sealed.with(at, sealed.at(at)! ^ 1);
  await refused(owner.open(altered(170)), "damaged");
  await refused(owner.open(altered(-10)), "forged");
  await refused(owner.vault.putSealed(altered(170)), "invalid_object");

  const before = structuredClone(stored);
  await styx.owner("revoke", "scribe");
  await refused(owner.seal("Hello", { author }), "unknown_author");
  expect(stored).not.toEqual(before);
  expect(await owner.vault.put("Later", { author: ada.key })).toMatchObject({ epoch: 2 });
  const { id } = await owner.vault.putSealed(sealed);
  expect(text((await owner.vault.get(id)).content)).toBe("Hello");
  owner.close();
  await refused(owner.open(sealed), "locked");
});

test("a query is paid from credit, within maxSpend", async () => {
  const owner = await client();
  const funds = await styx.playMoney(owner.owner);
  await refused(owner.query("oracle", { maxSpend: 1_999n }), "over_max_spend");
  expect((await owner.query("oracle", { kind: ["warning"] })).hits).toMatchObject([{ content: NOTE }]);
  expect((await owner.query("oracle", { kind: ["episode"] })).hits).toEqual([]);
  expect(await styx.playMoney(owner.owner)).toBe(funds);
});

test("a viem account buys within maxSpend and once, and collects a direct delivery", async () => {
  const buyer = await client(privateKeyToAccount(generatePrivateKey()));
  const { market } = buyer;
  const funds = await styx.playMoney(buyer.owner);
  await refused(market.download(listings.escrowed), "not_found");
  await refused(market.buy(listings.escrowed, { maxSpend: parseUsdc("0.01") }), "over_max_spend");
  for (const options of [undefined, { maxSpend: "250000" }, { maxSpend: 1 }])
    await refused(market.buy(listings.escrowed, options as any), "invalid_amount");
  const buy = () => market.buy(listings.escrowed, { maxSpend });
  const [first, second] = await Promise.all([buy(), buy()]);
  expect([second.id, (await buy()).id]).toEqual([first.id, first.id]);
  expect(funds - (await styx.playMoney(buyer.owner))).toBe(BigInt(first.price));

  await refused(market.buy(listings.direct, { maxSpend }), "no_account");
  expect(await buyer.createAccount()).toBe(await buyer.createAccount());
  await market.buy(listings.direct, { maxSpend });
  await refused(market.download(listings.direct), "key_pending");
  await styx.golem("ada", "market", "deliver");
  expect(text(await market.download(listings.direct))).toBe(REPORT);
});

test("an upload whose reply is lost is stored and paid for once", async () => {
  const [owner, author] = [await client(generatePrivateKey()), generatePrivateKey()];
  await owner.createAccount();
  await owner.enrol("scribe", author);
  const funds = await styx.playMoney(owner.owner);
  const put = () => owner.vault.put("Once", { author, ttl: "7d" });
  styx.relay.meddle = (_, answer) => (answer.status === 201 ? null : answer);
  await refused(put(), "unreachable");
  styx.relay.behave();
  const [{ id }, ids] = [await put(), [] as string[]];
  for await (const entry of owner.vault.list()) ids.push(entry.id);
  expect([ids, funds - (await styx.playMoney(owner.owner))]).toEqual([[id], 1_001n]);
});

test("a query from credit is charged once, though its reply breaks off and the next try is turned away", async () => {
  const [owner, real] = [await client(), fetch];
  const credit = async () => BigInt((await styx.owner("credit")).credit);
  const before = await credit();
  const fetching = vi.spyOn(globalThis, "fetch");
  onTestFinished(() => fetching.mockRestore());
  fetching.mockImplementationOnce(async (...call) => {
    await (await real(...call)).text();
    return new Response(new ReadableStream({ pull: (stream) => stream.error(new TypeError("terminated")) }));
  });
  fetching.mockResolvedValueOnce(Response.json({ code: "rate_limited", detail: "wait" }, { status: 429 }));
  await refused(owner.query("weekend"), "unreachable");
  await refused(owner.query("weekend"), "rate_limited");
  await owner.query("weekend");
  expect(before - (await credit())).toBe(2_000n);
});

test("a browser wallet's provider signs in, and its leaving closes the client", async () => {
  const account = privateKeyToAccount(`0x${styx.ownerKey.replace(/^0x/, "")}`);
  let changed = (accounts: string[]): unknown => accounts;
  const answers: Record<string, (...params: any[]) => unknown> = {
    eth_requestAccounts: () => [account.address],
    personal_sign: (raw) => account.signMessage({ message: { raw } }),
    eth_signTypedData_v4: (_, typed) => account.signTypedData(JSON.parse(typed)),
  };
  const owner = await client({
    request: async ({ method, params }: any) => answers[method](...params),
    on: (_: string, listener: typeof changed) => (changed = listener),
  } as Credential);
  expect(await owner.createAccount()).toBe(ada.code);
  changed([]);
  await refused(owner.query("oracle"), "locked");
  await refused(signIn(styx.relay.url, undefined as any), "invalid_key");
  await refused(signIn("127.0.0.1:8402", styx.ownerKey), "invalid_request");
});
