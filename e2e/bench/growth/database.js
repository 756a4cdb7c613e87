// PostgreSQL, through psql.

import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const JOBS_PATIENCE_MS = 60_000;
/** Only the server's plans are wanted. */
const env = { ...process.env, PGOPTIONS: "-c auto_explain.log_min_duration=-1" };

/** Runs statements, and gives what they print. */
export async function psql(script) {
  const running = promisify(execFile)("psql", ["-XqAt", "-vON_ERROR_STOP=1", env.DATABASE_URL], { env });
  // If psql stops reading, its own error says why.
  running.child.stdin.on("error", () => {}).end(script);
  return (await running).stdout.trim();
}

export async function select(query) {
  return JSON.parse(await psql(`SELECT COALESCE(json_agg(found), '[]') FROM (${query}) found`));
}

export async function count(rows) {
  return Number(await psql(`SELECT COUNT(*) FROM ${rows}`));
}

/** Until no job is due or under way. */
export async function awaitJobs() {
  const deadline = Date.now() + JOBS_PATIENCE_MS;
  while (await count(`jobs WHERE run_at <= ${Date.now()} OR lease IS NOT NULL`)) {
    if (Date.now() > deadline) throw new Error("The server has not finished its jobs.");
    await sleep(50);
  }
}
