// The frozen vectors for keys, envelopes and signed messages, and what people do to a code on its way here.

import { readFileSync } from "node:fs";
import { fromHex, toHex } from "styx-client/internal/bytes";
import { parsePairingRequest, parseSecret, readKeyFile, recoveryCode } from "styx-client/internal/codes";
import { addressOfSecret } from "styx-client/internal/ecdsa";
import { unwrap, wrap } from "styx-client/internal/envelope";
import { fingerprintOf, keyMessage, rootOf, rootSignerKey, sekOf } from "styx-client/internal/keys";
import { continues, enrolling, revoking, verified } from "styx-client/internal/roster";
import * as forms from "styx-client/internal/signed";
import { keySigner } from "styx-client/internal/signer";
import { expect, test } from "vitest";

const path = new URL("../../../shared-proto/tests/vectors/vectors.json", import.meta.url);
const { keys, golem, rekey, signed } = JSON.parse(readFileSync(path, "utf8"));
const root = fromHex(keys.root);

test("a key, and each spelling of its signature, reach the frozen root", async () => {
  const wallet = keySigner(fromHex(keys.wallet));
  expect([wallet.address, keyMessage(1)]).toEqual([keys.owner, keys.key_message]);
  expect(keys.signatures).toContain(await wallet.signText(keyMessage(1)));
  for (const signature of keys.signatures) expect(rootOf(signature)).toEqual(root);
  expect(rootOf(`${keys.signatures[0]}00`)).toBeNull();
  const second = rootOf(await wallet.signText(keyMessage(2)))!;
  expect(addressOfSecret(rootSignerKey(second))).toBe(rekey.root_signer);
  expect(fingerprintOf(sekOf(second, 3))).toBe(rekey.fingerprints[2]);
});

test("the root gives the frozen keys", () => {
  for (const { epoch, sek, fingerprint } of keys.epochs) {
    expect([toHex(sekOf(root, epoch)), fingerprintOf(fromHex(sek))]).toEqual([sek, fingerprint]);
  }
  expect([toHex(rootSignerKey(root)), recoveryCode(root)]).toEqual([
    keys.root_signer_key,
    keys.recovery_code,
  ]);
});

test("a forgotten key is wiped, and signs nothing", async () => {
  const secret = fromHex(keys.wallet);
  const wallet = keySigner(secret);
  wallet.forget();
  expect(secret).toEqual(new Uint8Array(32));
  await expect(wallet.signText("anything")).rejects.toMatchObject({ code: "locked" });
});

test("an envelope opens for its golem alone", () => {
  const ring = { owner: keys.owner, rootSigner: keys.root_signer, seks: [sekOf(root, 1), sekOf(root, 2)] };
  for (const envelope of [golem.envelopes.rust, golem.envelopes.js, wrap(ring, golem.public_key)]) {
    expect(unwrap(envelope, fromHex(golem.key))).toEqual(ring);
    expect(() => unwrap(envelope, fromHex(keys.wallet))).toThrow("another key");
  }
});

test.each(signed.map((one: any) => [one.type, one]))(
  "a signed %s has its digest and signer",
  (type, one: any) => {
    const form = (forms as any)[
      type.replace("Agent", "").replace(/./, (first: string) => first.toLowerCase())
    ];
    const typed = form(one.signed.message);
    expect([forms.digestOf(typed), forms.signerOf(typed, one.signed.signature)]).toEqual([
      one.digest,
      one.signer,
    ]);
  },
);

test("a roster is taken only as it was signed, and only if it undoes nothing", () => {
  const offered = signed.find((one: any) => one.type === "Roster").signed;
  const seen = verified(offered, keys.owner, keys.root_signer);
  const request = { name: "cy", publicKey: golem.public_key, golem: keys.owner };
  const grown = enrolling(seen, request);
  expect(() => verified({ ...offered, message: grown }, keys.owner, keys.root_signer)).toThrow(
    "did not sign",
  );
  expect(() => enrolling(seen, { ...request, name: "BOB.2" })).toThrow("named Bob.2");

  const after = revoking(seen, golem.address, rekey.fingerprints[2]);
  expect(after.members.map((member) => member.revoked_in)).toEqual([3, 2]);
  const pardon = { ...after, version: 9, members: seen.members };
  expect([after, seen, grown, pardon].map((roster) => continues(roster, after))).toEqual([
    true,
    false,
    false,
    false,
  ]);
  expect(continues(after, seen)).toBe(true);
});

test("a code forgives copying, but not a wrong character", () => {
  const code: string = keys.recovery_code;
  for (const copied of [
    code,
    ` ${code.toUpperCase().replaceAll("-", " \r\n")}`,
    `"${code.replaceAll("-", "\u2011")}"`,
  ]) {
    expect(parseSecret(copied)).toEqual({ kind: "root", root });
  }
  for (const { index, 0: was } of code.matchAll(/[^-]/g)) {
    expect(() =>
      parseSecret(code.slice(0, index) + (was === "q" ? "p" : "q") + code.slice(index + 1)),
    ).toThrow();
  }
});

test("a key file is read however it was saved", async () => {
  const hex: string = keys.wallet.slice(2);
  const wide = Buffer.from(`\ufeff0X${hex.toUpperCase()}\r\n`, "utf16le");
  for (const content of [
    hex,
    `\ufeff# mine\r\n\r\n0x${hex} \r\n`,
    `# é\r${hex}\r`,
    wide,
    Buffer.from(wide).swap16(),
  ]) {
    expect(await readKeyFile(new Blob([content]))).toEqual({ kind: "key", key: fromHex(hex) });
  }
  const refusals = [
    ["", "no key"],
    [hex.slice(1), "64 hex"],
    ["0".repeat(64), "out of range"],
    [keys.owner, "an address"],
    ['{"crypto": {}}', "keystore"],
    [`${hex}\n${hex}`, "64 hex"],
    [" ".repeat(70_000), "at most"],
  ];
  for (const [content, why] of refusals) await expect(readKeyFile(new Blob([content]))).rejects.toThrow(why);
});

test("a pairing request is found in what a terminal made of it", () => {
  const word: string = golem.pairing_request;
  const printed = `Run:\n  golem owner pair ${word.slice(0, 30)}\n${word.slice(30)}\n\nIt must show the address.`;
  for (const pasted of [word, printed, `"pairing_request": "${word}",`]) {
    expect(parsePairingRequest(pasted)).toEqual({
      name: golem.name,
      publicKey: golem.public_key,
      golem: golem.address,
    });
  }
  expect(() => parsePairingRequest(word.slice(0, -1))).toThrow("wrong or missing");
  expect(() => parsePairingRequest(keys.recovery_code)).toThrow("starts with styxpair1");
});
