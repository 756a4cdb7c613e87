import { describe, expect, test } from "vitest";

import { Catalogue } from "../../src/browsing/catalogue";
import { detailOf } from "../../src/opening/detail";
import { BatchReader } from "../../src/records/batch";
import { Grimoire } from "../../src/records/grimoire";
import { ADA, ancestor, batch, BO, CY, entry, id, stamp } from "../support/records";

describe("reading", () => {
  const deep = JSON.stringify(entry(1, { content: "a", metadata: { a: 0 } })).replace(
    '"a":0',
    `"a":${"[".repeat(50_000)}${"]".repeat(50_000)}`,
  );

  test.each([
    ["text that is not JSON", "{", /record 1 is not a JSON object/],
    ["null", "null", /record 1 is not a JSON object/],
    ["nesting that would overflow a stack", deep, /record 1 is not a JSON object/],
    ["content that is an object", entry(1, { content: {} }), /“fields”/],
    ["tags that are not text", entry(1, { content: "a", tags: [{}] }), /“fields”/],
    ["an unknown kind", entry(1, { content: "a", kind: "constructor" }), /“fields”/],
    ["no origin", entry(1, { content: "a" }, { origin: null }), /“origin”/],
    ["a bad stamp", { type: "tombstone", id: id(1), stamp: "1" }, /“stamp”/],
    ["a playbook with no text", { type: "playbook", stamp: stamp(1), golem: ADA }, /“text”/],
    ["a second manifest", { type: "manifest" }, /second manifest/],
    ["a line over 2 MiB", entry(1, { content: "a".repeat(2 << 20) }), /over 2 MiB/],
  ])("refuses %s", (_, record, why) => expect(() => batch([record])).toThrow(why));

  test.each([
    [{ format: 2, lineage: null }, /format 2/],
    [{ records: 1 }, /has 0 records, but announces 1/],
    [{ lineage: [ancestor(BO, 1)] }, /names another golem/],
    [{ lineage: [] }, /names another golem/],
    [{ type: "entry" }, /does not begin with a manifest/],
  ])("refuses a manifest with %j", (manifest, why) => expect(() => batch([], manifest)).toThrow(why));

  test("a fault waits for the end, where a bad signature would come first", () => {
    const reader = new BatchReader(ADA);
    reader.push(Buffer.from([0xff, 10]));
    expect(() => reader.end()).toThrow(/not UTF-8/);
  });

  test("vectors and unknown types are dropped, and vectors are not counted and take no room", () => {
    const vectors = { type: "vectors", entries: "A".repeat(5_000) };
    expect(batch([vectors, { type: "toString" }], { records: 1 }, 100).records).toEqual([]);
    expect(() => batch([entry(1, { content: "a" })], {}, 100)).toThrow(/Download still works/);
  });
});

describe("merging", () => {
  test("each field is its last editor's, or else the first creator's, in any order", () => {
    const copies = [
      entry(1, { content: "first", domain: "old", confidence: 0.1 }),
      entry(
        1,
        { content: "later import", confidence: 0.2, tags: ["lost"] },
        {
          stamp: stamp(2),
          origin: { golem: CY, source: "self" },
          stamps: { confidence: stamp(5), domain: stamp(3) },
        },
      ),
      entry(
        1,
        { content: "first", domain: "old", confidence: 0.3, local: true },
        { stamps: { confidence: stamp(4), local: stamp(4) } },
      ),
    ];
    for (const order of ["012", "021", "102", "120", "201", "210", "01210"]) {
      const merged = new Grimoire(batch([...order].map((at) => copies[Number(at)]))).entry(id(1))!;
      expect([merged.golem, merged.fields]).toEqual([
        ADA,
        { content: "first", confidence: 0.2, local: true },
      ]);
    }
  });

  test("a tombstone wins, whenever it comes, and takes the entry's history along", () => {
    const tombstone = batch([{ type: "tombstone", id: id(1), stamp: stamp(0) }]);
    const rest = batch([
      entry(1, { content: "a" }),
      { type: "edit", entry: id(1), stamp: stamp(9), by: ADA },
    ]);
    for (const grimoire of [new Grimoire(tombstone, rest), new Grimoire(rest, tombstone)]) {
      expect([[...grimoire.held()], grimoire.history(id(1))]).toEqual([[], []]);
    }
  });

  test("a vote counts once, and may come before its entry", () => {
    const vote = (clock: number, by: string) => ({
      type: "validation",
      entry: id(1),
      stamp: stamp(clock),
      by,
      verdict: "confirmed",
    });
    const grimoire = new Grimoire(
      batch([vote(3, ADA), vote(2, ADA), vote(4, BO), vote(4, BO)]),
      batch([entry(1, { content: "a" })]),
    );
    expect(grimoire.history(id(1))).toEqual([vote(2, ADA), vote(4, BO)]);
  });

  test("the generation that first held an entry does not merge", () => {
    const edited = entry(1, { content: "b" }, { held_since: 3, stamps: { content: stamp(2) } });
    const grimoire = new Grimoire(batch([entry(1, { content: "a" }, { held_since: 1 })]), batch([edited]));
    expect(grimoire.entry(id(1))).toMatchObject({ generations: 2, fields: { content: "b" } });
  });
});

test.each([
  [ADA, "dream", 3, "dream", 0.9],
  [BO, "self", 2, "predecessor", 0.765],
  [CY, "self", undefined, "clade", 0.72],
  [CY, "self", 1, "predecessor", 0.65025],
  [CY, "marketplace", 3, "marketplace", 0.54],
  [ADA, "lethe", 2, "predecessor", 0.45],
  [ADA, "self", 9, "self", 0.9],
])("what %s had from %s, held since %s, is %s at %f", (golem, source, held_since, provenance, confidence) => {
  const record = entry(1, { content: "a", confidence: 0.9 }, { origin: { golem, source }, held_since });
  expect(new Grimoire(batch([record])).entry(id(1))).toMatchObject({ provenance, confidence });
});

test("what the page is given of an entry is not much longer than the entry", () => {
  const nested = JSON.parse(`${"[".repeat(60)}${"0,".repeat(50_000)}0${"]".repeat(60)}`);
  const members = Object.fromEntries(Array.from({ length: 200 }, (_, at) => [at, 0]));
  const fields = {
    content: "a",
    kind: "episode",
    metadata: { nested },
    episode: { market: { readings: { ["k".repeat(100_000)]: members } } },
  };
  const { metadata, particulars } = detailOf(new Catalogue(new Grimoire(batch([entry(1, fields)]))), id(1))!;
  expect(particulars).toHaveLength(200);
  expect(JSON.stringify([metadata, particulars]).length).toBeLessThan(JSON.stringify(fields).length);
});
