// Times the same writes on Express and on Styx, and prints a line of JSON for each way of paying.
//
//   drive.js COUNT EXPRESS_URL EXPRESS_PID STYX_URL STYX_PID STUB_PID

import { setTimeout as sleep } from "node:timers/promises";

import { backlog } from "../lib/backlog.js";
import { newGolem, newOwner } from "../lib/fleet.js";
import { cpuMs, peakMb, percentiles } from "../lib/measure.js";
import { load } from "./load.js";
import { newWrites, offerOf, onTheWire, paying } from "./requests.js";

/** Of each run, untimed: Node compiles what is hot, and Styx fills its pools. */
const WARM_UP_SHARE = 1 / 4;
/** Credit is quicker, and needs more writes for a steady figure. */
const CREDIT_FACTOR = 3;
const PATIENCE_MS = 300_000;

const [count, expressUrl, expressPid, styxUrl, styxPid, stubPid] = process.argv.slice(2);
const warmUp = Math.ceil(count * WARM_UP_SHARE);

/** Waits until Styx's jobs have found every payment on the chain. Gives how many they had yet to find at first. */
async function confirmAll() {
  const deadline = Date.now() + PATIENCE_MS;
  const first = (await backlog(styxUrl)).unconfirmedUsdc;
  for (let left = first; left > 0; left = (await backlog(styxUrl)).unconfirmedUsdc) {
    if (Date.now() > deadline) throw new Error(`${left} USDC are still unconfirmed.`);
    await sleep(100);
  }
  return Math.round((first * 1e6) / styxOffer.amount);
}

/** `finish` waits for what the server does after its replies, whose CPU counts too. */
async function measure(name, url, pid, writes, finish = async () => null) {
  const requests = onTheWire(url, writes);
  await load(url, requests.splice(0, warmUp));
  await finish();
  const cpu = () => [pid, stubPid, process.pid].map(cpuMs);
  const [before, began] = [cpu(), performance.now()];
  const rateSoFar = () => (requests.length * 1000) / (performance.now() - began);
  const times = await load(url, requests);
  const rate = rateSoFar();
  const unconfirmed = await finish();
  const finishedRate = rateSoFar();
  const [server, stub, generator] = cpu().map((after, at) => (after - before[at]) / requests.length);
  const costs = { server, stub, generator, peak: peakMb(pid) };
  console.log(JSON.stringify({ name, rate, ...percentiles(times), ...costs, unconfirmed, finishedRate }));
}

const owner = await newOwner(styxUrl);
const golem = await newGolem(styxUrl, owner, "writer");
const [expressOffer, styxOffer] = [await offerOf(expressUrl, golem), await offerOf(styxUrl, golem)];
const creditCount = warmUp + count * CREDIT_FACTOR;
await owner.buyCredit(BigInt(styxOffer.amount) * BigInt(creditCount));

// All is made first, so that the runs follow one another closely.
const writes = await newWrites(golem, warmUp + Number(count));
const forExpress = await paying(writes, owner.wallet, expressOffer);
const forStyx = await paying(writes, owner.wallet, styxOffer);
const fromCredit = await newWrites(golem, creditCount);
// Signing never yields, so connections that the servers closed meanwhile have yet to be noticed.
await sleep(100);

await measure("Express, by x402", expressUrl, expressPid, forExpress);
await measure("Styx, by x402", styxUrl, styxPid, forStyx, confirmAll);
await measure("Styx, from credit", styxUrl, styxPid, fromCredit);
const { lateJobs, jobsGivenUp } = await backlog(styxUrl);
console.error(`At the end, ${lateJobs} of Styx's jobs are late, and ${jobsGivenUp} were given up.`);
