// What the market's pages read.

import { useQuery, type UseInfiniteQueryResult, type UseQueryResult } from "@tanstack/react-query";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";
import type { Keyring } from "styx-client/internal/keys";

import { useDoor, useSession } from "../../visit/context";
import { publicHttp, usePages } from "../shared/queries";

export function useMarketInfo(): UseQueryResult<Api["MarketInfo"]> {
  return useQuery({
    queryKey: ["market terms"],
    queryFn: () => body(publicHttp.GET("/v1/styx/marketplace")),
    staleTime: Infinity,
  });
}

/** The owner's purchases, or with `listing` those of one listing. */
export function usePurchases(listing?: string): UseInfiniteQueryResult<Api["Purchase"][]> {
  const { http } = useSession();
  return usePages(
    ["market", "purchases", listing],
    (cursor) => body(http.GET("/v1/styx/marketplace/purchases", { params: { query: { listing, cursor } } })),
    ({ state }) => state === "awaiting_key",
  );
}

export function useStock(limit?: number): UseInfiniteQueryResult<Api["Listing"][]> {
  const { http } = useSession();
  return usePages(["market", "stock", limit], (cursor) =>
    body(http.GET("/v1/styx/marketplace/stock", { params: { query: { cursor, limit } } })),
  );
}

/** Gives the keys as they are at that moment, if they are at hand. */
export function useKeys(): () => Keyring | null {
  const account = useDoor().visit?.account;
  return () => (!account || account instanceof Error ? null : account.keys);
}
