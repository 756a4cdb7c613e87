// Leaves a payment open for each kind of work that can wait on one: its money has moved, and is not yet booked.

import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";

import { eventually } from "../support.js";
import { DEE, SOL } from "./story.js";

/** Bytes that do not compress, and so too many to live in a row. */
export const NOISE = createHash("shake256", { outputLength: 17_000 }).update("styx").digest();

const JAM = {
  sqlite: "CREATE TRIGGER jam BEFORE INSERT ON ledger BEGIN SELECT RAISE(ABORT, 'jammed'); END",
  postgres: "ALTER TABLE ledger ADD CONSTRAINT jam CHECK (false) NOT VALID",
};
const UNJAM = { sqlite: "DROP TRIGGER jam", postgres: "ALTER TABLE ledger DROP CONSTRAINT jam" };

/** The kinds of Dee's ledger rows from a time on: a deposit for each payment, and but for a top-up its fee. */
export async function kindsBooked(world, since) {
  const { items } = await world.golem(DEE, "owner", "statement", "--since", since);
  return items.map((row) => row.kind).sort();
}

/** Stops the server, and returns how many are open. */
export async function stopWithOpenPayments(world) {
  const dee = (...args) => world.golem(DEE, ...args);
  const note = await dee("remember", "Governance votes often pass at weekends", "--domain", "governance");
  // Sol is the seller, so that what is read of Bo's sales does not depend on when these are booked.
  const sell = (title) => world.golem(SOL, "market", "sell", "notes.txt", "--title", title, "--price", "0.1");
  const [held, unsold] = [(await sell("Ranges")).listing, (await sell("More ranges")).listing];
  await dee("market", "buy", held.id);
  await dee("sync");
  // The next sync has nothing to pay for but the index.
  appendFileSync(world.path(`world/${DEE}/golem.toml`), "[recall]\nsearchable = true\n");
  const [bundle] = (await dee("vault", "list", "--type", "grimoire_bundle")).items;
  await dee("lethe", "on");
  writeFileSync(world.path("noise.bin"), NOISE);
  const commands = [
    ["sync"],
    ["credit", "add", "0.01"],
    ["vault", "extend", bundle.id, "--ttl", "365d"],
    ["recall", "weekends", "--from", "styx"],
    ["market", "buy", unsold.id],
    ["market", "dispute", held.id, "--claim", "They do not"],
    ["market", "bond", "0.1"],
    ["lethe", "ask", "Can lending pools be drained?"],
    ["lethe", "publish", note.id],
    ["vault", "put", "noise.bin"],
  ];

  await world.calm();
  await world.sql(JAM);
  for (const [place, command] of commands.entries()) {
    const child = spawn("golem", command, { cwd: world.folder, env: world.envOf(DEE), stdio: "ignore" });
    const ended = once(child, "exit");
    const isOpen = async () => (await world.metric('payments_total{state="unknown"}')) > place;
    await eventually(`"${command.join(" ")}" left a payment open`, isOpen).finally(() =>
      child.kill("SIGKILL"),
    );
    await ended;
  }
  const open = await world.metric("payments_open");
  await world.server.stop();
  await world.sql(UNJAM);
  return open;
}
