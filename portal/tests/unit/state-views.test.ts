import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test, vi } from "vitest";

import { Shelf } from "../../src/opening/shelf";
import { OpenedContext } from "../../src/pages/knowledge/answer";
import { StateView } from "../../src/pages/vault/reader/StateView";
import { DAY_MS, tickStyleOf } from "../../src/ui/format";
import { ADA, batch, id, stamp } from "../support/records";

// What only a browser has.
vi.hoisted(() => vi.stubGlobal("location", new URL("http://127.0.0.1/")));
vi.mock("../../src/ui/theme", () => ({ useTheme: () => "light" }));

const SOUND = {
  moods: [{ tick: 1, at: "2026-01-01T00:00:00Z", mood: { pleasure: 0, arousal: 0, dominance: 0 } }],
  hypotheses: [{ id: id(1), text: "Gas falls at night", cycle: 1, confidence: 0.3, status: "staged" }],
  threats: [{ entry: id(2) }],
  notes: [{ id: 1, lane: "voice", kind: "value", text: "Be brief" }],
  patches: [{ id: 7, lane: "voice", from: "lane", amendment: { op: "add" }, status: "pending" }],
};
const LISTS = [
  ["moods", "mood&#x27;s history", "Its mood has not moved yet"],
  ["hypotheses", "list of hypotheses", "No dream has suggested anything"],
  ["threats", "list of threats", "No dream has rehearsed a danger"],
  ["notes", "list of notes", "Its lanes have no notes"],
  ["patches", "list of patches", "No patch waits"],
] as const;

/** The page of a state that is sound, but for these lists. */
function pageOf(lists: object) {
  const [{ notes, patches, ...others }, shelf] = [{ ...SOUND, ...lists }, new Shelf()];
  const state = { tick: 1, ...others, self_memory: { notes, patches } };
  shelf.add(batch([{ type: "life", stamp: stamp(1), golem: ADA, state }]));
  const value = { opener: null as never, summary: shelf.merge(true) };
  return renderToStaticMarkup(createElement(OpenedContext, { value }, createElement(StateView)));
}

test.each(LISTS)("%s that are malformed are said to be, and not to be absent", (name, what, none) => {
  const some = pageOf({ [name]: [...SOUND[name], { id: "?" }] });
  for (const text of [`Part of its ${what} cannot be read`, "Gas falls at night", "golem self accept 7"])
    expect(some).toContain(text);
  for (const list of [[null], "text"]) {
    expect(pageOf({ [name]: list })).toContain(`Its ${what} cannot be read`);
    expect(pageOf({ [name]: list })).not.toContain(none);
  }
  for (const list of [[], undefined]) expect(pageOf({ [name]: list })).toContain(none);
  for (const list of [[], undefined, Array(201).fill(SOUND[name][0])])
    expect(pageOf({ [name]: list })).not.toContain(what);
});

test("an axis names the day wherever the clock alone would be ambiguous", () => {
  expect([0.1, 2, 30].map((days) => tickStyleOf([0, days * DAY_MS]))).toEqual(["clock", "hour", "day"]);
});
