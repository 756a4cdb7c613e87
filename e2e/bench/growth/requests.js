// The requests whose job is the same at any size.

import { headersOf, signedSignIn } from "../lib/fleet.js";
import { call } from "../scale/client.js";
import { CONTENT_BYTES, list, publish } from "./seed.js";

const NOBODY = { headers: () => ({}) };

/** Each takes the round's number, and gives the request's ms. The large owner's golem calls, unless another is named. */
export async function requestsOf(server, { large, small, rounds, queries, nextText }) {
  const { url } = server;
  const signedIn = async (wallet) => ({ headers: await headersOf(url, wallet.address, wallet) });
  const [operator, owner, seller] = await Promise.all(
    [server.operator, large.wallet, small.wallet].map(signedIn),
  );
  const get =
    (path, caller = large) =>
    () =>
      server.call(caller, path);
  const ask =
    (path, { caller = large, ...more } = {}) =>
    (round) =>
      server.call(caller, `${path}?${new URLSearchParams({ q: queries[round], limit: 10, ...more })}`);
  const append = (path, type) => async () => server.call(large, path, await large.seal(type, CONTENT_BYTES));
  const [file] = (await server.call(large, "entries?type=file&limit=1")).reply.items;
  const { golem } = file;
  const forSale = [];
  while (forSale.length < rounds) forSale.push(await list(small, nextText(), "escrowed"));

  return {
    "sign in": async () =>
      server.call(NOBODY, "sessions", await signedSignIn(url, large.wallet.address, large.wallet)),
    "write from credit": append("entries", "file"),
    "append to the clade's log": append("clade/log", "clade_batch"),
    "a page of entries": get("entries"),
    "a golem's latest entry": get(`entries/latest?golem=${golem}&type=file`),
    download: get(`entries/${file.id}/content`),
    "a page of the clade's log": get("clade/log?limit=10"),
    "index an entry": () => server.call(large, "entries", { content: nextText() }),
    "the index's status": get("index"),
    "a page of the index": get("index/entries"),
    query: ask("query"),
    "query, of a small owner": ask("query", { caller: small }),
    "a page of listings": get("marketplace/listings?limit=20"),
    "a page of listings, by price": get("marketplace/listings?limit=20&sort=cheapest"),
    "search listings": ask("marketplace/listings"),
    "search listings, by price": ask("marketplace/listings", { sort: "cheapest" }),
    purchase: (round) => server.call(large, `marketplace/listings/${forSale[round].id}/purchase`, {}),
    "the marketplace's info": get("marketplace"),
    "a seller's analytics": get("marketplace/analytics", seller),
    "publish to Lethe": (round) => publish(server, large, round, nextText),
    "Lethe's query": ask("lethe/query"),
    "Lethe's info": get("lethe"),
    "Lethe's Pulse": get("lethe/pulse"),
    "a standing in Lethe": get("lethe/standing", small),
    balance: get("credit"),
    "a page of the statement": get("statement", owner),
    spend: get("spend", owner),
    "the operator's overview": get("admin/overview", operator),
    "the operator's withdrawals": get("admin/withdrawals", operator),
    "/metrics": () => call(NOBODY, `${url}/metrics`),
  };
}
