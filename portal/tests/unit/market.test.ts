// The frozen vectors for artifacts, their keys, and the wrapping of those for a buyer.

import { readFileSync } from "node:fs";
import { fromHex, toHex, utf8 } from "styx-client/internal/bytes";
import { artifactKeyOf, hashOf, openArtifact, sealArtifact } from "styx-client/internal/market/artifact";
import { buyerKeyOf, publicKeyOf, unwrapKey, wrapKey } from "styx-client/internal/market/delivery";
import { expect, test } from "vitest";

const path = new URL("../../../shared-proto/tests/vectors/market.json", import.meta.url);
const vectors = JSON.parse(readFileSync(path, "utf8"));
const { listing, artifacts, buyer } = vectors;
const [sek, first] = [fromHex(vectors.sek), artifacts[0]];

test("each artifact has the frozen key and the frozen bytes, and opens again", async () => {
  for (const { text, times, content_sha256, key, sealed_sha256 } of artifacts) {
    const content = Uint8Array.from(utf8(text.repeat(times)));
    expect(toHex(artifactKeyOf(sek, listing, await hashOf(content)))).toBe(key);
    const sealed = new Uint8Array(await (await sealArtifact(fromHex(key), content)).arrayBuffer());
    expect(await hashOf(sealed)).toBe(sealed_sha256);
    const opened = await openArtifact(fromHex(key), sealed, { size: content.length, content_sha256 });
    expect(await hashOf(opened)).toBe(content_sha256);
  }
});

test.each<any>(vectors.invalid_artifacts)("an artifact is refused for $what", async ({ sealed, refusal }) => {
  const codes: any = { unsupported: "unsupported", chunk: "damaged", size: "wrong_size", hash: "wrong_hash" };
  const promised = { size: first.text.length, content_sha256: first.content_sha256 };
  const opening = openArtifact(fromHex(first.key), Uint8Array.from(fromHex(sealed)), promised);
  await expect(opening).rejects.toMatchObject({ code: codes[refusal] });
});

test("a wrapped key opens for its buyer and its listing alone", async () => {
  const secret = buyerKeyOf(sek, listing);
  expect([toHex(secret), publicKeyOf(secret)]).toEqual([buyer.secret, buyer.public_key]);
  for (const wrapped of [buyer.wrapped_key, await wrapKey(fromHex(first.key), buyer.public_key, listing)]) {
    expect(toHex(await unwrapKey(secret, wrapped, listing))).toBe(first.key);
    await expect(unwrapKey(secret, wrapped, "00".repeat(16))).rejects.toMatchObject({ code: "wrong_key" });
    await expect(unwrapKey(sek, wrapped, listing)).rejects.toMatchObject({ code: "wrong_key" });
  }
  await expect(wrapKey(sek, "00".repeat(32), listing)).rejects.toMatchObject({ code: "weak_key" });
});

test.each<any>(vectors.invalid_wrapped_keys)(
  "a wrapped key is refused for $what",
  async ({ wrapped_key }) => {
    await expect(unwrapKey(fromHex(buyer.secret), wrapped_key, listing)).rejects.toMatchObject({
      code: "wrong_key",
    });
  },
);
