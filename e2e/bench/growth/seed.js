// The rows that are made through the API.

import { randomBytes } from "node:crypto";

import { toHex } from "../../../portal/client/src/bytes.ts";
import { deliver, sell } from "../../../portal/client/src/market/sell.ts";
import { newGolem, newOwner } from "../lib/fleet.js";
import { awaitJobs } from "./database.js";
import { DOMAINS } from "./lethe.js";

export const OWNERS = 5;
/** For each owner. It has a tenth fewer writes and searchable entries, which leaves the large owner its share. */
export const NOTES = 50;
const WRITES = 45;
const LISTINGS = 5;
export const CONTENT_BYTES = 256;
/** In millionths of a USDC, of the 100 USDC that a sandbox gives. */
const CREDIT = 90_000_000n;

export async function newMember({ url }) {
  const owner = await newOwner(url);
  await owner.buyCredit(CREDIT);
  return { ...owner, ...(await newGolem(url, owner, "golem")) };
}

/** Files and batches of the clade's log, in turn. */
export async function write(server, member, count) {
  for (let at = 0; at < count; at++) {
    const [path, type] = at % 2 ? ["clade/log", "clade_batch"] : ["entries", "file"];
    await server.call(member, `${path}?ttl=7d`, await member.seal(type, CONTENT_BYTES));
  }
}

/** Its price is too low for an escrow. */
export function list({ session, account }, title, delivery) {
  const base_price = String(1000 + Math.floor(Math.random() * 9000));
  return sell(session, account, new File([title], "notes.txt"), { title, base_price, delivery });
}

/** Passes over the texts that the anonymiser refuses. */
export async function publish(server, member, number, nextText) {
  for (;;) {
    const note = { domain: DOMAINS[number % DOMAINS.length], content: nextText(), confidence: 0.8 };
    try {
      return await server.call(member, "lethe/entries", note);
    } catch (error) {
      if (!error.message.includes("not_publishable")) throw error;
    }
  }
}

async function newTrader(server, nextText) {
  const [member, notes, listings] = [await newMember(server), [], []];
  await write(server, member, WRITES);
  for (let at = 0; at < WRITES; at++) await server.call(member, "entries", { content: nextText() });
  while (notes.length < NOTES) notes.push((await publish(server, member, notes.length, nextText)).reply);
  // The server holds no key to these, which would be wrapped under the listing's id.
  while (listings.length < LISTINGS) listings.push(await list(member, nextText(), "direct"));
  return { ...member, notes, listings };
}

async function trade(server, buyer, seller) {
  const order = { public_key: toHex(randomBytes(32)) };
  const { reply } = await server.call(buyer, `marketplace/listings/${seller.listings[0].id}/purchase`, order);
  await deliver(seller.session, seller.account, reply.purchase);
  const marks = { accuracy: 4, actionability: 4, novelty: 3 };
  await server.call(buyer, `marketplace/purchases/${reply.purchase.id}/review`, marks, "PUT");
  for (const { id } of seller.notes.slice(0, NOTES / 10)) {
    await server.call(buyer, `lethe/entries/${id}/vote`, { verdict: "confirmed" }, "PUT");
  }
}

/** A few owners who store, index, publish and list, and who each buy from the next and vote for it. */
export async function seed(server, nextText) {
  const members = await Promise.all(Array.from({ length: OWNERS }, () => newTrader(server, nextText)));
  await awaitJobs();
  await Promise.all(members.map((buyer, at) => trade(server, buyer, members[(at + 1) % OWNERS])));
  await awaitJobs();
  return members;
}
