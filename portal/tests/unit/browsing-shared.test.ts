// The cases that hold the portal and `golem tui` to the same answers.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "styx-client/internal/errors";
import { expect, test } from "vitest";

import { Catalogue } from "../../src/browsing/catalogue";
import { changesOf } from "../../src/browsing/changes";
import { obey } from "../../src/browsing/commands";
import { nextCategory, UNFILTERED } from "../../src/browsing/filters";
import { evidenceOf, graphOf } from "../../src/browsing/graph";
import { rank } from "../../src/browsing/ranking";
import { BatchReader } from "../../src/records/batch";
import { Grimoire } from "../../src/records/grimoire";

const fixture = (name: string) =>
  readFileSync(join(import.meta.dirname, "../../../golem-agent/tests/fixtures", name));

const [records, cases] = [fixture("grimoire.jsonl"), JSON.parse(fixture("browsing.json").toString())];
const reader = new BatchReader(JSON.parse(records.toString().split("\n")[0]).lineage.at(-1).golem);
reader.push(records);
const catalogue = new Catalogue(new Grimoire(reader.end()));
const [now, { mood }] = [Date.parse(cases.now), catalogue.grimoire.life()!.snapshot!.affect!];

/** The filters after those steps, and the places of the steps that were refused. */
function after(steps: string[]) {
  let filters = UNFILTERED;
  const refused: number[] = [];
  for (const [at, step] of steps.entries()) {
    try {
      filters = step === "tab" ? nextCategory(filters) : obey(filters, step);
    } catch (error) {
      if (!hasCode(error, "invalid_request")) throw error;
      refused.push(at);
    }
  }
  return { filters, refused };
}

test.each<any>(cases.lists)("the list: $name", ({ query, steps, sort, refused, total, first }) => {
  const { filters, refused: ours } = after(steps);
  const { ranked } = rank(catalogue, { query, filters, sort }, mood, now);
  expect([ours, ranked.length]).toEqual([refused, total]);
  expect(ranked.slice(0, first.length).map(({ item }) => item.id)).toEqual(first.map(([id]: any) => id));
  for (const [at, [, score]] of first.entries())
    expect(Math.abs(ranked[at].score - score)).toBeLessThan(1e-9);
});

test.each<any>(cases.graphs)("the graph: $name", ({ steps, nodes, edges, evidence }) => {
  const graph = graphOf(catalogue, after(steps).filters, now);
  expect([graph.nodes.length, graph.edges.map(({ id }) => id)]).toEqual([nodes, edges]);
  expect(graph.edges.map(({ id }) => evidenceOf(catalogue, id).length)).toEqual(evidence);
});

test.each<any>(cases.playbooks)("a playbook's changes: %#", ({ before, after, changes }) => {
  expect(changesOf(before, after)).toEqual(changes);
});
