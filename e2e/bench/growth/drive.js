// Fills a server to a usual size and then to ten times that. At each it prints a line of JSON for each count and each
// kind of work, and at the end one for each statement that reads much.
//
//   drive.js USUAL_ENTRIES ROUNDS PORT FOLDER QUERIES.jsonl     FOLDER has `entries` and `postgres.log`.

import { readFileSync } from "node:fs";

import { peakMb, percentiles } from "../lib/measure.js";
import { Copier } from "./copies.js";
import { awaitJobs, count, psql } from "./database.js";
import { DOMAINS, sealerOf } from "./lethe.js";
import { Plans } from "./plans.js";
import { requestsOf } from "./requests.js";
import { newMember, NOTES, OWNERS, seed, write } from "./seed.js";
import { Server } from "./server.js";

/** The large owner's share of the Vault, the index and the ledger. */
const SHARE = 1 / 10;
const ORIGINALS = 10;
const BATCH = 250;
/** Untimed. From its sixth call on a connection, a statement may get another plan. */
const WARM_UP = 10;
/** Each builds indexes in memory. Lethe's go one to a request, so that none takes too long to answer. */
const LOADING = {
  "the first query": ["query?q=first"],
  "the first page of listings": ["marketplace/listings"],
  "the first query of each of Lethe's domains": DOMAINS.map(
    (domain) => `lethe/query?q=first&domain=${domain}`,
  ),
};

const [usual, rounds, port] = process.argv.slice(2, 5).map(Number);
const [folder, queriesFile] = process.argv.slice(5);
const linesOf = (file) =>
  readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const print = (line) => console.log(JSON.stringify(line));

const queries = linesOf(queriesFile).map(({ query }) => query);
const texts = linesOf(`${folder}/entries`).map(({ content }) => content);
let taken = 0;
const nextText = () => texts[taken++ % texts.length];

const server = new Server(port, `${folder}/styx`);
await server.start();
const [small] = await seed(server, nextText);
const copier = await Copier.ofSeed();
const large = await newMember(server);
const owner = large.wallet.address.toLowerCase();
await write(server, large, ORIGINALS);
const sealNote = await sealerOf(server, large);
const own = (table) => `${table} WHERE owner = '${owner}'`;
let seeds = 1;

/** It leaves the server stopped. */
async function fill(size) {
  const lacks = async (table, wanted) => Math.max(0, wanted * SHARE - (await count(own(table))));
  for (let left = await lacks("search_entries", size); left > 0; left -= BATCH) {
    const entries = Array.from({ length: Math.min(left, BATCH) }, () => ({ content: nextText() }));
    await server.call(large, "entries/batch", { entries });
  }
  await awaitJobs();
  await server.stop();
  const more = size / (OWNERS * NOTES) - seeds;
  await copier.copySeed(more, `${server.folder}/blobs`, (domain, id) => sealNote(domain, id, nextText()));
  seeds += more;
  const [entries, fees] = [await lacks("vault_entries", size), await lacks("ledger", size * 2)];
  await copier.copyOwn(owner, { originals: ORIGINALS, entries, fees });
  await psql("VACUUM ANALYZE; CHECKPOINT");
}

async function printCounts() {
  const tables = ["owners", "vault_entries", "search_entries", "ledger"];
  for (const name of [...tables, "lethe_entries", "lethe_votes", "listings", "purchases"]) {
    print({ name, count: await count(name) });
  }
  for (const table of tables.slice(1)) {
    print({ name: `${table} of the large owner`, count: await count(own(table)) });
  }
}

async function measure() {
  const plans = new Plans(`${folder}/postgres.log`);
  const growing = (name, figures) => print({ name, grows: true, ...figures });
  growing("start-up", { ms: await server.start(), peak: peakMb(server.pid) });
  const all = WARM_UP + rounds + 1;
  const requests = await requestsOf(server, { large, small, rounds: all, queries, nextText });
  for (const [name, paths] of Object.entries(LOADING)) {
    let ms = 0;
    for (const path of paths) ms += (await server.call(large, path)).ms;
    growing(name, { ms });
  }
  for (const [name, request] of Object.entries(requests)) {
    const times = [];
    while (times.length < all - 1) times.push((await request(times.length)).ms);
    const rows = await plans.watch(name, () => request(times.length));
    print({ name, ms: percentiles(times.slice(WARM_UP)).p50, rows });
  }
  growing("the server, after all requests", { peak: peakMb(server.pid) });
  growing("sweep", await server.command("admin", "sweep"));
  await plans.watch("sweep", () => server.command("admin", "sweep"));
  growing("audit", await server.command("audit"));
  growing("reindex", await server.command("reindex"));
  return plans;
}

let plans;
for (const size of [usual, usual * 10]) {
  await fill(size);
  console.error(`Filled to ${size} entries, at ${Math.round(process.uptime())} s.`);
  await printCounts();
  plans = await measure();
  console.error(`Measured, at ${Math.round(process.uptime())} s.`);
}
await server.stop();
plans.heaviest().forEach(print);
