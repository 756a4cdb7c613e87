// Has many golems work at a steady pace, and prints a line of JSON for each kind of work and one for the whole.
//
//   drive.js GOLEMS SECONDS PAUSE_SECONDS ENTRIES.jsonl QUERIES.jsonl URL PID URL PID

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

import { backlog } from "../lib/backlog.js";
import { cpuMs, peakMb, percentiles } from "../lib/measure.js";
import { newClades } from "./clades.js";
import { Tally } from "./client.js";
import { Log } from "./log.js";
import { BUDGETS, mixOf } from "./mix.js";

const [count, seconds, pause] = process.argv.slice(2, 5).map(Number);
const [entriesFile, queriesFile, firstUrl, firstPid, secondUrl, secondPid] = process.argv.slice(5);
const pids = [firstPid, secondPid];

/** Gives a file's lines one by one, for ever. */
function cycle(file) {
  const lines = readFileSync(file, "utf8").trim().split("\n");
  let next = 0;
  return () => JSON.parse(lines[next++ % lines.length]);
}

/** Deeds in the order of their times, which are a Poisson process's and do not wait for replies. */
async function plan(golems, mix) {
  const lots = mix.flatMap((kind) => Array(kind.percent).fill(kind));
  const any = (list) => list[Math.floor(Math.random() * list.length)];
  const gap = () => (-Math.log(1 - Math.random()) * pause * 1000) / golems.length;
  const deeds = [];
  for (let at = gap(); at < seconds * 1000; at += gap()) {
    const { name, prepare } = any(lots);
    deeds.push({ at, name, act: await prepare(name, any(golems)) });
  }
  return deeds;
}

/** Gives how late each began, which shows whether the generator kept up. */
async function perform(deeds, tally) {
  const [began, lateness, underWay] = [performance.now(), [], []];
  for (const { at, name, act } of deeds) {
    const early = () => began + at - performance.now();
    if (early() > 0) await sleep(early());
    lateness.push(Math.max(0, -early()));
    underWay.push(act().catch((error) => tally.fail(name, error)));
  }
  await Promise.all(underWay);
  return lateness;
}

const tally = new Tally();
const log = new Log(tally);
const [nextEntry, nextClaim] = [cycle(entriesFile), cycle(queriesFile)];
console.error(`Enrolling ${count} golems, and embedding their entries.`);
const clades = await newClades([firstUrl, secondUrl], count, nextEntry);
const golems = clades.flatMap((clade) => clade.golems);
const mix = mixOf(tally, log, nextEntry, () => nextClaim().query);
const deeds = await plan(golems, mix);

console.error(`They have ${clades.length} owners, and do ${deeds.length} things in ${seconds} s.`);
const followers = [];
for (const golem of golems) {
  followers.push(log.follow(golem));
  // Golems do not all start in one instant.
  await sleep(5);
}
const before = pids.map(cpuMs);
const lateness = await perform(deeds, tally);
const cores = pids.map((pid, at) => (cpuMs(pid) - before[at]) / (seconds * 1000));
await log.close();
await Promise.all(followers);

for (const name of new Set([...Object.keys(BUDGETS), ...tally.times.keys()])) {
  const times = tally.times.get(name) ?? [];
  console.log(JSON.stringify({ name, count: times.length, ...percentiles(times), budget: BUDGETS[name] }));
}
for (const [what, times] of tally.errors) console.error(`${times} × ${what}`);
const errors = [...tally.errors.values()].reduce((sum, times) => sum + times, 0);
const whole = { errors, cores, peaks: pids.map(peakMb), lateness: percentiles(lateness).p95 };
console.log(JSON.stringify({ name: "whole", ...whole, ...(await backlog(firstUrl)) }));
