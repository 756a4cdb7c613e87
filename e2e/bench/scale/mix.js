// What golems do, and how often.

import { BLOB_BYTES } from "./clades.js";
import { call } from "./client.js";

const SMALL_BYTES = 1024;

/** At p95, in ms. */
export const BUDGETS = {
  "upload 1 MiB": 500,
  "download 1 MiB": 200,
  "light query": 60,
  "full query": 200,
  "cache hit": 5,
};

/** `prepare` does the sealing, before the clock starts, and gives the deed itself. */
export function mixOf(tally, log, nextEntry, nextQuery) {
  const timed = async (name, golem, path, body) => {
    const { reply, ms } = await call(golem, `${golem.url}/v1/styx/${path}`, { body });
    tally.time(name, ms);
    return reply;
  };
  const augment = async (golem, url, body) => {
    const { reply, ms } = await call(golem, `${url}/internal/styx/augment`, { body });
    tally.time(reply.cached ? "cache hit" : `${reply.route} query`, ms);
  };
  const write = (bytes) => async (name, golem) => {
    const sealed = await golem.seal("file", bytes);
    return () => timed(name, golem, "entries", sealed);
  };
  const append = async (name, golem) => {
    const sealed = await golem.seal("clade_batch", SMALL_BYTES);
    return () => {
      log.expect(golem, sealed);
      return timed(name, golem, "clade/log", sealed);
    };
  };
  const download = (name, golem) => async () => {
    const { id, sealed } = golem.clade.blob;
    const bytes = await timed(name, golem, `entries/${id}/content`);
    if (!bytes.equals(sealed)) throw new Error("the bytes differ");
  };
  const list = (name, golem) => () => timed(name, golem, "entries");
  const index = (name, golem) => () => timed(name, golem, "entries", nextEntry());
  const ask = (route) => (_, golem) => () => augment(golem, golem.url, { query: nextQuery(), route });
  // Again at the other server, which can have the answer only from Valkey.
  const askTwice = (_, golem) => async () => {
    const body = { query: nextQuery(), route: "light" };
    await augment(golem, golem.url, body);
    await augment(golem, golem.otherUrl, body);
  };

  return [
    { name: "upload 1 MiB", percent: 2, prepare: write(BLOB_BYTES) },
    { name: "download 1 MiB", percent: 4, prepare: download },
    { name: "write 1 KiB", percent: 25, prepare: write(SMALL_BYTES) },
    { name: "append to the clade's log", percent: 20, prepare: append },
    { name: "list the Vault", percent: 9, prepare: list },
    { name: "index an entry", percent: 5, prepare: index },
    { name: "light query", percent: 15, prepare: ask("light") },
    { name: "full query", percent: 10, prepare: ask("full") },
    { name: "repeated query", percent: 10, prepare: askTwice },
  ];
}
