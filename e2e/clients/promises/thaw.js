// Brings a frozen world back with today's programs, as an operator who upgrades would.

import assert from "node:assert/strict";
import { join } from "node:path";

import { World } from "./world.js";

export const archiveOf = (folder, database) => join(folder, `${database}.tar.xz`);

export async function audit(world) {
  await world.operator("audit").catch((error) => assert.fail(error.stdout + error.stderr));
}

/** Ends once the payments that were open have been resolved. */
export async function thaw(test, folder, database, { resumesAt, openPayments }) {
  const world = await World.unpack(test, database, Date.parse(resumesAt), archiveOf(folder, database));
  await world.operator("migrate");
  await audit(world);
  // With no STYX_PRIVATE_WEBHOOKS, it does not call the port that the frozen subscription names.
  await world.serve();
  await world.calm();
  const settled = await world.metric('payments_total{state="settled"}');
  assert.equal(settled, openPayments, `the work of each open payment is done\n${world.server.said}`);
  return world;
}
