// What the server's statements read, by the plans that auto_explain logs.

import { readFileSync, statSync } from "node:fs";

import { awaitJobs, psql } from "./database.js";

const SHOWN = 12;
/** Under this, reading a whole table costs little more than its index would. */
const LARGE_ROWS = 1000;

const logFrom = (ms) =>
  psql(`ALTER SYSTEM SET auto_explain.log_min_duration = ${ms}; SELECT pg_reload_conf()`);

/** Of a table or an index, the rows that were thrown away too. */
function scansOf(node) {
  const below = (node.Plans ?? []).flatMap(scansOf);
  const table = node["Relation Name"];
  if (!table || !node["Node Type"].endsWith("Scan")) return below;
  const removed = (node["Rows Removed by Filter"] ?? 0) + (node["Rows Removed by Index Recheck"] ?? 0);
  const rows = Math.round((node["Actual Rows"] + removed) * node["Actual Loops"]);
  return [{ how: node["Node Type"], name: node["Index Name"] ?? table, rows }, ...below];
}

const sumOfRows = (parts) => parts.reduce((sum, { rows }) => sum + rows, 0);

export class Plans {
  #calls = [];

  constructor(log) {
    this.log = log;
  }

  /** Gives the rows that `work` reads, with the jobs that it starts. */
  async watch(during, work) {
    await logFrom(0);
    // PostgreSQL takes this connection only once it has told the others of the setting.
    await awaitJobs();
    const start = statSync(this.log).size;
    await work();
    await awaitJobs();
    await logFrom(-1);
    const logged = readFileSync(this.log).toString("utf8", start);
    const calls = [...logged.matchAll(/plan:\n(\t\{.*?\n\t\})/gs)].map(([, json]) => {
      const { "Query Text": text, Plan: plan } = JSON.parse(json);
      const [scans, blocks] = [scansOf(plan), plan["Shared Hit Blocks"] + plan["Shared Read Blocks"]];
      return { statement: text.replace(/\s+/g, " "), during, scans, blocks, rows: sumOfRows(scans) };
    });
    this.#calls.push(...calls);
    return sumOfRows(calls);
  }

  /** Each by its worst call. */
  heaviest() {
    if (this.#calls.length === 0) throw new Error("PostgreSQL logged no plans.");
    const scansLarge = ({ scans }) => scans.some(({ how, rows }) => how === "Seq Scan" && rows >= LARGE_ROWS);
    const statements = new Map();
    for (const call of this.#calls.toSorted((a, b) => b.rows - a.rows)) {
      if (!statements.has(call.statement)) statements.set(call.statement, []);
      statements.get(call.statement).push(call);
    }
    return [...statements.values()]
      .filter((calls, place) => place < SHOWN || calls.some(scansLarge))
      .map((calls) => ({
        ...calls[0],
        during: [
          ...new Set(calls.filter(({ rows }) => rows * 2 >= calls[0].rows).map(({ during }) => during)),
        ],
        scans: calls[0].scans
          .filter(({ rows }) => rows)
          .map(({ how, name, rows }) => `${how} ${name} ${rows}`),
        scansLarge: calls.some(scansLarge),
      }));
  }
}
