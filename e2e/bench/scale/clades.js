// The owners and golems that are there before the clock starts.

import { setTimeout as sleep } from "node:timers/promises";

import { newGolem, newOwner } from "../lib/fleet.js";
import { call } from "./client.js";

export const BLOB_BYTES = 1 << 20;
const GOLEMS_TO_AN_OWNER = 5;
const ENTRIES_TO_A_GOLEM = 20;
/** In millionths of a USDC, of the 100 USDC that a sandbox gives. */
const CREDIT = 50_000_000n;
const AT_ONCE = 4;
const EMBEDDING_PATIENCE_MS = 600_000;

async function newClade(servers, first, size, nextEntry) {
  const owner = await newOwner(servers[first % servers.length]);
  await owner.buyCredit(CREDIT);
  const clade = { golems: [] };
  for (let number = first; number < first + size; number++) {
    // Siblings alternate, so that what one writes must reach the other server.
    const [url, otherUrl] = [number, number + 1].map((at) => servers[at % servers.length]);
    const golem = { ...(await newGolem(url, owner, `golem-${number}`)), url, otherUrl, clade };
    const entries = Array.from({ length: ENTRIES_TO_A_GOLEM }, nextEntry);
    await call(golem, `${url}/v1/styx/entries/batch`, { body: { entries } });
    clade.golems.push(golem);
  }
  const [golem] = clade.golems;
  const sealed = await golem.seal("file", BLOB_BYTES);
  const { reply } = await call(golem, `${golem.url}/v1/styx/entries`, { body: sealed });
  clade.blob = { id: reply.id, sealed };
  return clade;
}

async function awaitEmbedding(golem) {
  const deadline = Date.now() + EMBEDDING_PATIENCE_MS;
  for (;;) {
    const { reply } = await call(golem, `${golem.url}/v1/styx/index`);
    if (reply.model && reply.unembedded === 0) return;
    if (Date.now() > deadline) throw new Error("The servers have not embedded the entries.");
    await sleep(500);
  }
}

/** Each has credit, a blob in the Vault, and entries in the index. */
export async function newClades(servers, golems, nextEntry) {
  const clades = [];
  let next = 0;
  const work = async () => {
    while (next < golems) {
      const first = next;
      next += GOLEMS_TO_AN_OWNER;
      clades.push(await newClade(servers, first, Math.min(GOLEMS_TO_AN_OWNER, golems - first), nextEntry));
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  for (const clade of clades) await awaitEmbedding(clade.golems[0]);
  return clades;
}
