// The two promises, held against each release in e2e/frozen: what was written against it still works, and what it
// stored opens whole. scripts/freeze makes those folders.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { gunzipSync } from "node:zlib";

import { breaksInHelp, readHelp } from "./promises/help.js";
import { NOISE, kindsBooked } from "./promises/open-payments.js";
import { breaksInApi } from "./promises/openapi.js";
import { asFarAs, ask } from "./promises/readings.js";
import { LAST_BLOCK } from "./promises/stand-ins.js";
import { ADA, BO, CY, DEE, SOL, born } from "./promises/story.js";
import { audit, thaw } from "./promises/thaw.js";
import { DATABASES, postgres } from "./promises/world.js";
import { Stage, eventually, repository } from "./support.js";

const FROZEN = process.env.STYX_TEST_FROZEN ?? join(repository, "e2e/frozen");
const releases = existsSync(FROZEN) ? readdirSync(FROZEN) : [];

const contents = (entries) => entries.map((entry) => entry.content);
const exported = (world, golem) => ask(world, golem, "export");
const recall = async (world, golem, ...args) =>
  contents((await world.golem(golem, "recall", ...args)).hits).join("\n");

/** In this order, since the later ones change the world. */
const PROOFS = {
  async "each open payment is booked as its own kind of work"(world, { resumesAt, booked }) {
    assert.deepEqual(await kindsBooked(world, resumesAt), booked);
  },

  async "exports, lists and histories are what they were"(world, { readings }) {
    for (const { golem, command, said } of readings) {
      const [what, today] = [`${golem}: ${command}`, await ask(world, golem, command)];
      assert.deepEqual({ [what]: asFarAs(said, today) }, { [what]: said });
    }
  },

  async "recall answers, from the vectors that were stored"(world, { note }) {
    for (const from of ["local", "styx"]) {
      assert.match(await recall(world, BO, "Is the Nimbus bridge safe?", "--from", from), /being drained/);
    }
    const byVector = await recall(world, DEE, `${note}?`, "--from", "lethe", "--by-vector");
    assert.ok(byVector.includes(note), byVector);
    assert.match(JSON.stringify(await world.golem(DEE, "market", "browse", "lending")), /Lending pitfalls/);
    assert.doesNotMatch(world.standIns.embedded.join("\n"), /My spare key|Lending pitfalls/);
  },

  async "every backup verifies, and a file comes back"(world) {
    for (const golem of [ADA, BO, DEE]) await world.golem(golem, "verify");
    const [file] = (await world.golem(DEE, "vault", "list", "--type", "file")).items;
    await world.golem(DEE, "vault", "download", file.id, "--output", "file");
    assert.deepEqual(readFileSync(world.path("file")), NOISE);
  },

  async "a bundle and its deltas restore, and an heir inherits"(world) {
    await born(world, "ann/twin");
    assert.deepEqual((await world.golem("ann/twin", "restore", "--golem", "bo")).gaps, []);
    assert.deepEqual(await exported(world, "ann/twin"), await exported(world, BO));
    await born(world, "ann/heir", "--inherit", "ada");
    const inherited = contents(await exported(world, "ann/heir"));
    assert.deepEqual(
      contents(await exported(world, ADA)).filter((text) => !inherited.includes(text)),
      [],
    );
  },

  async "a new sibling reads the clade's log"(world) {
    await born(world, "ann/sibling");
    await world.golem("ann/sibling", "sync");
    assert.match(await recall(world, "ann/sibling", "Nimbus bridge"), /being drained/);
  },

  async "what waits in a queue is uploaded as it was sealed"(world) {
    const queue = (golem) => readdirSync(world.path(`world/${golem}/queue`));
    const queued = queue(CY);
    // They go along with this. A sync could put a newer bundle in the place of one.
    await world.golem(CY, "vault", "put", `world/${CY}/golem.toml`);
    const stored = (await world.golem(CY, "vault", "list", "--golem", "cy")).items;
    assert.ok(queued.length >= 2);
    for (const name of queued)
      assert.ok(
        stored.some(({ id }) => name.includes(id)),
        name,
      );
    await world.golem(CY, "verify");
    for (const golem of [CY, DEE]) await world.golem(golem, "sync");
    assert.deepEqual([queue(CY), queue(DEE)], [[], []]);
  },

  async "purchases download again, at no cost"(world, { bought }) {
    const folder = world.path(`world/${DEE}/purchases`);
    const saved = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
    rmSync(folder, { recursive: true });
    for (const listing of bought) {
      assert.equal((await world.golem(DEE, "market", "buy", listing, "--output", listing)).cost, "0");
      assert.ok(saved.includes(readFileSync(world.path(listing), "utf8")));
    }
  },

  async "a life goes on, and the dead stay dead"(world, { prediction }) {
    const tick = async () => (await world.golem(BO, "life")).tick;
    const before = await tick();
    await world.golem(BO, "resolve", prediction, "--outcome", "slippage");
    await world.run(BO, "golem", "run", "--ticks", "3", "--interval", "0");
    assert.equal(await tick(), before + 3);
    assert.equal(
      (await world.golem(BO, "predict", "--domain", "swaps", "--signal", "thin book")).expects,
      "slippage",
    );
    await assert.rejects(world.golem(ADA, "remember", "There is more"), { stderr: /has died/ });
  },

  async "a Sleepwalker reads on from its checkpoint"(world) {
    world.standIns.head = LAST_BLOCK + 10;
    await eventually("Sol had read on from her last block", async () => {
      await world.run(SOL, "golem", "run", "--ticks", "3", "--interval", "0.1");
      const events = JSON.stringify(await ask(world, SOL, "life events"));
      return events.includes(`"from_block":${LAST_BLOCK + 1}`);
    });
  },

  async "the books are still square"(world) {
    await world.calm();
    await audit(world);
  },
};

test("a release has been frozen", () => assert.notDeepEqual(releases, []));

for (const release of releases) {
  const folder = join(FROZEN, release);
  const read = (name) => readFileSync(join(folder, name));

  describe(`the promises of ${release}`, { concurrency: 2 }, () => {
    for (const database of DATABASES) {
      const skip =
        database === "postgres" && !postgres && !process.env.CI && "STYX_TEST_POSTGRES_URL is not set";
      test(`what it stored on ${database} opens whole`, { skip, concurrency: 1 }, async (t) => {
        assert.ok(database !== "postgres" || postgres, "in CI, STYX_TEST_POSTGRES_URL must be set");
        const known = JSON.parse(gunzipSync(read(`${database}.json.gz`)));
        const world = await thaw(t, folder, database, known);
        for (const [name, prove] of Object.entries(PROOFS)) await t.test(name, () => prove(world, known));
      });
    }

    test("its routes, parameters and replies are still there", async (t) => {
      const stage = await Stage.open(t);
      const today = await (await fetch(`${stage.env.BARDO_STYX_URL}/openapi.json`)).json();
      assert.deepEqual(breaksInApi(JSON.parse(read("openapi.json")), today), []);
    });

    test("its commands and flags are still there", async (t) => {
      assert.deepEqual(breaksInHelp(read("help.txt").toString(), await readHelp(new Stage(t))), []);
    });
  });
}
