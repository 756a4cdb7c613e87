import { readFileSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";

import { BatchReader } from "../../src/records/batch";
import { Grimoire } from "../../src/records/grimoire";
import { Styx } from "../support/styx";

test("a bundle and its deltas read as `golem export` prints them", async () => {
  const styx = await Styx.start();
  onTestFinished(() => styx.stop());
  const remember = async (name: string, ...args: string[]) =>
    (await styx.golem(name, "remember", ...args)).id;

  await styx.init("ada");
  const [edited, forgotten] = [
    await remember("ada", "Old", "--confidence", "0.9"),
    await remember("ada", "Gone"),
  ];
  await remember("ada", "Handed down", "--confidence", "0.7", "--kind", "heuristic");
  await styx.golem("ada", "die");
  await styx.init("bo", "--inherit", "ada");
  await remember("bo", "Dreamt", "--source", "dream", "--tag", "night");
  await styx.golem("bo", "backup");
  await styx.init("cy");
  await remember("cy", "From a sibling", "--confidence", "0.9");
  await styx.golem("cy", "sync");
  await styx.golem("bo", "edit", edited, "--content", "New", "--domain", "gas");
  await styx.golem("bo", "sync");
  await styx.golem("bo", "forget", forgotten);
  writeFileSync(
    styx.path("more.jsonl"),
    '{"content": "Full", "kind": "warning", "warning": {"severity": "high"}}',
  );
  await styx.golem("bo", "import", "more.jsonl");
  await styx.golem("bo", "sync");

  const { items: listed } = await styx.golem("bo", "vault", "list", "--golem", "bo");
  const backup = listed.filter(({ type }: any) => type.startsWith("grimoire_")).reverse();
  expect(backup.map(({ type }: any) => type)).toEqual([
    "grimoire_bundle",
    "grimoire_delta",
    "grimoire_delta",
  ]);
  const batches = [];
  for (const { id, golem } of backup) {
    await styx.golem("bo", "vault", "download", id, "--output", id);
    const reader = new BatchReader(golem);
    reader.push(readFileSync(styx.path(id)));
    batches.push(reader.end());
  }
  const grimoire = new Grimoire(batches[0], ...batches.slice(1));
  const ours = [...grimoire.held()].map(({ id }) => {
    const { fields, confidence, provenance, generations } = grimoire.entry(id)!;
    return { id, ...fields, confidence, provenance, ...(generations > 0 && { generations }) };
  });
  const exported = (await styx.run("bo", "export")).stdout.trim().split("\n");
  expect(ours).toEqual(exported.map((line) => JSON.parse(line)));
  expect(new Set(ours.map(({ provenance }) => provenance))).toEqual(
    new Set(["predecessor", "dream", "clade", "self"]),
  );
});
