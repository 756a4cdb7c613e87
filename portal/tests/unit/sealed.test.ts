import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fromHex } from "styx-client/internal/bytes";
import { httpFor } from "styx-client/internal/http";
import { openEntry, openSealed } from "styx-client/internal/sealed/open";
import { Unzstd } from "styx-client/internal/sealed/unzstd";
import { download } from "styx-client/internal/vault";
import { describe, expect, test } from "vitest";

import { BatchReader } from "../../src/records/batch";
import { Grimoire } from "../../src/records/grimoire";

const read = (name: string) =>
  readFileSync(join(import.meta.dirname, "../../../shared-proto/tests/vectors", name));
const vectors = JSON.parse(read("vectors.json").toString());
const keys = {
  owner: vectors.keys.owner,
  rootSigner: vectors.keys.root_signer,
  seks: vectors.keys.epochs.map(({ sek }: any) => fromHex(sek)),
};
const vector = (file: string) => vectors.objects.find((object: any) => object.file === file);

/** As the network gives them: in pieces that have nothing to do with the chunks. */
function arriving(bytes: Uint8Array, piece = Infinity) {
  let at = 0;
  return async () => (at < bytes.length ? bytes.subarray(at, (at += piece)) : null);
}

describe("the frozen vectors", () => {
  test.each<any>(vectors.objects)("$file opens", async ({ file, header, content_sha256 }) => {
    for (const piece of [Infinity, 65_552, 161]) {
      const hash = createHash("sha256");
      const opened = await openSealed(arriving(read(file), piece), keys, (content) => hash.update(content));
      expect(opened).toEqual({ ...header, sealed_at: Date.parse(header.sealed_at) });
      expect(`0x${hash.digest("hex")}`).toBe(content_sha256);
    }
  });

  test.each<any>(vectors.invalid)("$what is $refusal", async ({ pieces, refusal }) => {
    const bytes = Buffer.concat(
      pieces.map((piece: any) =>
        typeof piece === "string" ? fromHex(piece) : read(piece.file).subarray(piece.start, piece.end),
      ),
    );
    for (const piece of [Infinity, 1_000]) {
      await expect(openSealed(arriving(bytes, piece), keys, () => {})).rejects.toMatchObject({
        code: refusal,
      });
    }
  });

  test("the bundle's records of every type are read, and the unknown one is passed over", async () => {
    const reader = new BatchReader(vector("bundle.sealed").header.golem);
    await openSealed(arriving(read("bundle.sealed")), keys, reader.push);
    const batch = reader.end();
    const types = [
      "activation",
      "confidence",
      "edit",
      "entry",
      "playbook",
      "testament",
      "tombstone",
      "validation",
    ];
    expect([...new Set(batch.records.map(({ type }) => type))].sort()).toEqual(types);
    expect([...new Grimoire(batch).held()]).not.toEqual([]);
  });
});

describe("an object that opens", () => {
  const { header } = vector("three-chunks.sealed");
  const open = (entry: object, members: object[]) =>
    openEntry(
      arriving(read("three-chunks.sealed")),
      { entry: { ...header, ...entry }, keys, roster: { members } } as any,
      () => {},
    );
  const author = (revoked_in: number) => [{ golem: header.golem, revoked_in }];

  test.each([
    { id: vector("short.sealed").header.id },
    { golem: keys.owner },
    { type: "playbook" },
    { sequence: 1 },
  ])("is refused for an entry with %o", (entry) =>
    expect(open(entry, author(0))).rejects.toMatchObject({ code: "swapped" }),
  );

  test("needs an author who was given its epoch's key", async () => {
    await expect(open({}, author(header.epoch + 1))).resolves.toMatchObject({ id: header.id });
    await expect(open({}, author(header.epoch))).rejects.toMatchObject({ code: "unknown_author" });
    await expect(open({}, [])).rejects.toMatchObject({ code: "unknown_author" });
  });
});

test.each([
  [true, "damaged"],
  [false, "cut_short"],
])("a download that breaks off, of an entry whose `damaged` is %s, is %s", async (damaged, code) => {
  const broken = new ReadableStream({ pull: (stream) => stream.error(new TypeError("network error")) });
  const http = httpFor("http://127.0.0.1", async ({ url }) =>
    url.endsWith("/content") ? new Response(broken) : Response.json({ id: "1", damaged }),
  );
  const source = await download({ http } as any, "1", new AbortController().signal);
  await expect(openSealed(source, keys, () => {})).rejects.toMatchObject({ code });
});

describe("zstd", () => {
  const [MAGIC, HI] = ["28b52ffd", "1100006869"];
  const FRAME = `${MAGIC}0000${HI}`;

  function unpack(hex: string, piece: number, limit?: number) {
    const [bytes, unzstd, blocks] = [fromHex(hex), new Unzstd(limit), [] as Uint8Array[]];
    for (let at = 0; at < bytes.length; at += piece)
      blocks.push(...unzstd.push(bytes.subarray(at, at + piece)));
    unzstd.end();
    return Buffer.concat(blocks).toString();
  }

  test.each([
    ["several frames", FRAME + FRAME, "hihi"],
    ["a skippable frame", `${FRAME}5f2a4d1803000000616263${FRAME}`, "hihi"],
    ["a window of 8 MiB", `${MAGIC}0068${HI}`, "hi"],
    ["a stated size", `${MAGIC}2002${HI}`, "hi"],
    ["a checksum", `${MAGIC}0400${HI}fa3826ea${FRAME}`, "hihi"],
    ["small blocks and a run", `${MAGIC}0000080000611a000062${HI}`, "abbbhi"],
  ])("takes %s", (_, hex, text) => {
    for (const piece of [1, 1_000]) expect(unpack(hex, piece)).toBe(text);
  });

  test.each([
    ["nothing", "", /whole zstd frame/],
    ["a window over 8 MiB", `${MAGIC}0069${HI}`, /window/],
    ["a single segment over 8 MiB", `${MAGIC}a001008000${HI}`, /window/],
    ["a dictionary", `${MAGIC}010007${HI}`, /dictionary/],
    ["a false size", `${MAGIC}2003${HI}`, /size/],
    ["no last block", `${MAGIC}00001000006869`, /whole zstd frame/],
    ["a missing checksum", `${MAGIC}0400${HI}`, /whole zstd frame/],
    ["a byte after the frame", `${FRAME}00`, /whole zstd frame/],
    ["half a skippable frame", `${FRAME}502a4d180300000061`, /whole zstd frame/],
    ["a block over 128 KiB", `${MAGIC}00680b001061`, /too large/],
    ["a reserved type of block", `${MAGIC}00001700006869`, /decompress/],
  ])("refuses %s", (_, hex, why) => {
    for (const piece of [1, 1_000]) expect(() => unpack(hex, piece)).toThrow(why);
  });

  test("stops at the limit, however few bytes lead there", () => {
    const bomb = `${MAGIC}0068${"02001061".repeat(1_000)}${HI}`;
    expect(() => unpack(bomb, 10_000, 1 << 20)).toThrow(/unpacks to more/);
  });
});
