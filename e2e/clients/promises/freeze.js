// Run by scripts/freeze: writes the fixtures of one release into the folder that it is given.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";

import { Stage } from "../support.js";
import { readHelp } from "./help.js";
import { kindsBooked, stopWithOpenPayments } from "./open-payments.js";
import { takeReadings } from "./readings.js";
import { BEGINNING } from "./stand-ins.js";
import { leaveQueue, tellStory } from "./story.js";
import { archiveOf, thaw } from "./thaw.js";
import { DATABASES, World } from "./world.js";

const folder = process.argv[2];
/** By then every job of an open payment is due, and no lease is left. */
const PAUSE = 5 * 60_000;

test("the interfaces are frozen", async (t) => {
  const stage = await Stage.open(t);
  const document = await (await fetch(`${stage.env.BARDO_STYX_URL}/openapi.json`)).json();
  writeFileSync(join(folder, "openapi.json"), `${JSON.stringify(document, null, 1)}\n`);
  writeFileSync(join(folder, "help.txt"), await readHelp(stage));
});

describe("worlds", { concurrency: true }, () => {
  for (const database of DATABASES) {
    test(`a world on ${database} is frozen`, async (t) => {
      const [began, world] = [Date.now(), await World.at(t, database, BEGINNING)];
      await world.serve({ STYX_PRIVATE_WEBHOOKS: "true" });
      const known = await tellStory(world);
      known.openPayments = await stopWithOpenPayments(world);
      await leaveQueue(world);
      await world.pack(archiveOf(folder, database));
      known.resumesAt = new Date(BEGINNING + Date.now() - began + PAUSE).toISOString();

      const thawed = await thaw(t, folder, database, known);
      known.booked = await kindsBooked(thawed, known.resumesAt);
      assert.equal(new Set(known.booked).size, known.openPayments, `no two are of one kind: ${known.booked}`);
      known.readings = await takeReadings(thawed, known);
      writeFileSync(join(folder, `${database}.json.gz`), gzipSync(JSON.stringify(known), { level: 9 }));
    });
  }
});
