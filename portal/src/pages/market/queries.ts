// What the market's pages read, and how it is brought up to date.

import {
  useInfiniteQuery,
  useQuery,
  useQueryClient,
  type UseInfiniteQueryResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import { useCallback } from "react";

import { SERVER_URL, useDoor, useSession } from "../../app/context";
import type { Api } from "../../styx/api";
import { StyxError } from "../../styx/errors";
import { body, httpFor } from "../../styx/http";
import type { Keyring } from "../../styx/keys";
import { PAGED } from "../../ui/Table";

/** What anyone may read is asked for with no session, so that browsing says nothing of who browses. */
export const publicHttp = httpFor(SERVER_URL);

/** A running golem delivers a key within about this long. */
const AWAITING_POLL_MS = 10_000;

export function useMarketInfo(): UseQueryResult<Api["MarketInfo"]> {
  return useQuery({
    queryKey: ["market terms"],
    queryFn: () => body(publicHttp.GET("/v1/styx/marketplace")),
    staleTime: Infinity,
  });
}

export function usePages<T>(
  key: unknown[],
  page: (cursor: string | undefined) => Promise<{ items: T[]; next_cursor?: string | null }>,
  isAwaited?: (item: T) => boolean,
): UseInfiniteQueryResult<T[]> {
  return useInfiniteQuery({
    ...PAGED,
    queryKey: ["market", ...key],
    queryFn: ({ pageParam }) => page(pageParam),
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: ({ state }) =>
      isAwaited && state.data?.pages.some(({ items }) => items.some(isAwaited)) ? AWAITING_POLL_MS : false,
  });
}

/** Its price is a quote. */
export async function fetchListing(id: string): Promise<Api["Listing"]> {
  const listing = await body(
    publicHttp.GET("/v1/styx/marketplace/listings/{listing}", { params: { path: { listing: id } } }),
  );
  if (listing.id !== id) throw new StyxError("untrusted", `Styx gave listing ${listing.id} for ${id}.`);
  return listing;
}

/** The owner's purchases, or with `listing` those of one listing. */
export function usePurchases(listing?: string): UseInfiniteQueryResult<Api["Purchase"][]> {
  const { http } = useSession();
  return usePages(
    ["purchases", listing],
    (cursor) => body(http.GET("/v1/styx/marketplace/purchases", { params: { query: { listing, cursor } } })),
    ({ state }) => state === "awaiting_key",
  );
}

export function useStock(limit?: number): UseInfiniteQueryResult<Api["Listing"][]> {
  const { http } = useSession();
  return usePages(["stock", limit], (cursor) =>
    body(http.GET("/v1/styx/marketplace/stock", { params: { query: { cursor, limit } } })),
  );
}

/** Gives the keys as they are at that moment, if they are at hand. */
export function useKeys(): () => Keyring | null {
  const account = useDoor().visit?.account;
  return () => (!account || account instanceof Error ? null : account.keys);
}

/** Gives what to call when something in the market has changed, or may have. */
export function useChanged(): () => void {
  const cache = useQueryClient();
  return useCallback(() => {
    for (const key of ["market", "credit", "billing"]) void cache.invalidateQueries({ queryKey: [key] });
  }, [cache]);
}
