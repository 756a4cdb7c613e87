import { describe, expect, test } from "vitest";

import { UNFILTERED } from "../../src/browsing/filters";
import { lagOf } from "../../src/browsing/lag";
import { Shelf } from "../../src/opening/shelf";
import { Layout } from "../../src/pages/knowledge/graph/layout";
import { label } from "../../src/records/search";
import { ADA, batch, BO, entry, id, stamp } from "../support/records";

const NO_MARKS = { top: null, selected: null };
const MOOD = { pleasure: 0, arousal: 0, dominance: 0 };
const MORTALITY = { economic: 1, epistemic: 0.5, hazard: 0, vitality: 0.6, phase: "stable" };

function shelved(records: unknown[]) {
  const shelf = new Shelf();
  shelf.add(batch(records));
  return { shelf, summary: shelf.merge(true) };
}

const listing = (query: string) => ({ query, filters: UNFILTERED, sort: "score" as const, now: 0 });
const life = (state: unknown, clock = 1, golem = ADA) => ({
  type: "life",
  stamp: stamp(clock),
  golem,
  state,
});
const snapshotOf = (state: unknown) => shelved([life(state)]).summary.state!.snapshot;

function link(number: number, from: string, to: string, weight = 0.5) {
  const causal_link = { source: { label: from }, target: { label: to }, relationship: "causes", weight };
  return entry(number, { content: "a", kind: "causal_link", causal_link });
}

describe("searching", () => {
  const { shelf } = shelved([
    entry(0, { content: "Crème brûlée an der Straße", domain: "Łódź" }),
    entry(1, { content: "夜明けはガス代が安いeth", kind: "warning", tags: ["GAS"] }),
    entry(2, { content: "a.*b (gas) ΟΔΟΣ 가스 مُحَمَّد" }),
  ]);

  test.each([
    ["STRASSE creme", [0]],
    ["bru\u0302le\u0301e lodz", [0]],
    ["rulee", []],
    ["ガス\u3000安い", [1]],
    ["ｶﾞｽ", [1]],
    ["カス", []],
    ["eth", [1]],
    ["gas", [2, 1]],
    [".*", []],
    ["οδός 가스 محمد", [2]],
    [id(1), [1]],
    ["  ", [2, 1, 0]],
  ])("%s finds %j", (query, found) => {
    expect(shelf.rows(listing(query), 0, 9, NO_MARKS).rows.map((row) => row.id)).toEqual(found.map(id));
  });
});

test("labels are compared as the golem compares them", () => {
  expect([" Gas_High\t", "a-b -c", "ＥＴＨ", "ΟΔΟΣ", "é"].map(label)).toEqual([
    "gas high",
    "a b -c",
    "eth",
    "οδοσ",
    "é",
  ]);
});

test("a list says how far its marked entries have moved, and its rows move with the top one", () => {
  const { shelf } = shelved([1, 2, 3].map((number) => entry(number, { content: "a" })));
  shelf.add(
    batch([
      entry(8, { content: "a" }),
      entry(9, { content: "a" }),
      { type: "tombstone", id: id(1), stamp: stamp(2) },
    ]),
  );
  shelf.merge(true);
  const marks = { top: { id: id(2), index: 1 }, selected: { id: id(1), index: 2 } };
  const { moved, from, rows } = shelf.rows(listing(""), 1, 2, marks);
  expect([moved, from, rows.map((row) => row.id)]).toEqual([{ top: 2, selected: 0 }, 3, [id(2)]]);
  expect(shelf.rows(listing(""), 0, 3, marks).rows.map((row) => row.id)).toEqual([9, 8, 3, 2].map(id));
});

test.each([
  [undefined, null],
  [
    { chain_blocks_behind: 0, stale: false },
    { light: "green", words: "In step with its chain" },
  ],
  [
    { chain_blocks_behind: 1, stale: false },
    { light: "amber", words: "1 block behind" },
  ],
  [
    { chain_blocks_behind: 1_200, stale: true },
    { light: "red", words: "Syncing, 1,200 blocks behind" },
  ],
])("the dot for the chain %j is %j", (chain, lag) => {
  expect(lagOf(snapshotOf({ tick: 1, chain })!.chain)).toEqual(lag);
});

describe("a state", () => {
  test("is the newest of the golem's own", () => {
    const { summary } = shelved([life({ tick: 2 }, 2), life({ tick: 1 }, 1), life({ tick: 9 }, 9, BO)]);
    expect(summary.state!.snapshot!.tick).toBe(2);
  });

  test.each([null, "text", [], { tick: -1 }, { tick: "1" }])("that is %j cannot be read", (state) => {
    expect(snapshotOf(state)).toBeNull();
  });

  test("keeps its sound parts, and a bounded number of them", () => {
    const point = { tick: 1, at: "2026-01-01T00:00:00Z", mood: { ...MOOD, pleasure: 1e308 } };
    const snapshot = snapshotOf({
      tick: 5,
      mortality: { ...MORTALITY, means: { remaining: "1e9" }, death: 7 },
      affect: { mood: "glad" },
      moods: [...Array(10_000).fill(point), { ...point, at: "never" }, null],
      hypotheses: { length: 1e9 },
      threats: [{ entry: id(1), severity: "constructor", response: "x".repeat(100_000) }],
      self_memory: {
        patches: [
          { id: "1; rm -rf ~", lane: "voice", from: "lane", amendment: { op: "add" }, status: "pending" },
        ],
      },
    })!;
    expect(snapshot).toMatchObject({
      mortality: { vitality: 0.6, means: null, death: null },
      affect: null,
      hypotheses: { items: [], isPartial: true },
      threats: { items: [{ severity: "medium" }], isPartial: false },
      self_memory: { patches: { items: [], isPartial: true }, notes: { isPartial: false } },
    });
    expect([snapshot.moods.items.length, snapshot.moods.items[0].mood.pleasure]).toEqual([198, 1]);
    expect(snapshot.threats.items[0].response!.length).toBeLessThan(2_100);
  });

  test("is newer than its own line in the lineage", () => {
    const lineage = [
      { generation: 1, name: "a", cause: "Age" },
      { generation: 3, name: "a", ticks: 1_000, vitality: 0.9, divergence: 0.1, alert: true },
    ];
    expect(shelved([life({ tick: 1_900, mortality: MORTALITY, lineage })]).shelf.lives()).toMatchObject([
      { generation: 1, death: { cause: "Age" }, ticks: null, alert: false },
      { generation: 3, ticks: 1_900, vitality: 0.6, divergence: 0.1, alert: true },
    ]);
  });
});

test("dreams are this generation's, and a malformed one is only named", () => {
  const dream = { cycle: 1, tick: 1, at: "2026-01-01T00:00:00Z" };
  const page = (number: number, dream: unknown, source = "dream", held_since = 3) =>
    entry(
      number,
      { content: "a", kind: "dream_journal", metadata: { dream } },
      { origin: { golem: ADA, source }, held_since },
    );
  const { shelf } = shelved([
    page(1, dream),
    page(2, dream, "self"),
    page(3, dream, "dream", 1),
    page(4, [dream]),
  ]);
  expect(shelf.dreams(9)).toMatchObject([
    { id: id(4), dream: null },
    { id: id(1), dream: { cycle: 1 } },
  ]);
});

test("the sum of P&L is of this life's episodes, in a few points that end with the last", () => {
  const episode = (number: number, more = {}) =>
    entry(number, { content: "a", kind: "episode", episode: { outcome: { pnl: 2 } } }, more);
  const own = Array.from({ length: 1_001 }, (_, at) => episode(at));
  const points = shelved([...own, episode(5_000, { held_since: 1 })]).shelf.profit();
  expect(points.length).toBeLessThanOrEqual(200);
  expect(points.at(-1)!.sum).toBe(2_002);
});

describe("a graph", () => {
  const graphOf = (records: unknown[]) => shelved(records).shelf.graph(UNFILTERED, 0);

  test("leaves out its lightest links past 2,000 nodes, and any that is malformed", () => {
    const pairs = Array.from({ length: 1_000 }, (_, at) => link(at, `a${at}`, `b${at}`));
    const broken = entry(3_000, { content: "a", kind: "causal_link", causal_link: { source: 1 } });
    const { nodes, edges, leftOut } = graphOf([
      ...pairs,
      link(2_000, "x", "y", 0.2),
      link(2_001, "A1", "b2", 0.1),
      broken,
    ]);
    expect([nodes.length, edges.length, edges.at(-1)!.id, leftOut]).toEqual([2_000, 1_001, id(2_001), 1]);
  });

  test("keeps its nodes where they are as others come and go", () => {
    const [layout, first] = [new Layout(), [link(1, "a", "b"), link(2, "b", "c"), link(3, "c", "c")]];
    const settled = (records: unknown[]) => {
      layout.set(graphOf(records));
      layout.step(Infinity);
      return Object.fromEntries(layout.nodes.map(({ node, x, y }) => [node.key, [x, y]]));
    };
    const places = settled(first);
    expect(settled(first.slice(0, 1))).toEqual({ a: places.a, b: places.b });
    const { d, ...others } = settled([...first, link(4, "a", "d")]);
    expect(others).toEqual(places);
    expect(Math.hypot(d[0] - places.a[0], d[1] - places.a[1])).toBeLessThan(200);
  });
});
