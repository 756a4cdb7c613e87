// How the market and Lethe read from the server, and how that is brought up to date.

import { useInfiniteQuery, useQueryClient, type UseInfiniteQueryResult } from "@tanstack/react-query";
import { useCallback } from "react";
import { httpFor } from "styx-client/internal/http";

import { PAGED } from "../../ui/Table";
import { SERVER_URL } from "../../visit/context";

/** What anyone may read is asked for with no session, so that browsing says nothing of who browses. */
export const publicHttp = httpFor(SERVER_URL);

/** A running golem delivers a key within about this long. */
const AWAITING_POLL_MS = 10_000;

export function usePages<T>(
  key: ["market" | "lethe", ...unknown[]],
  page: (cursor: string | undefined) => Promise<{ items: T[]; next_cursor?: string | null }>,
  isAwaited?: (item: T) => boolean,
): UseInfiniteQueryResult<T[]> {
  return useInfiniteQuery({
    ...PAGED,
    queryKey: key,
    queryFn: ({ pageParam }) => page(pageParam),
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: ({ state }) =>
      isAwaited && state.data?.pages.some(({ items }) => items.some(isAwaited)) ? AWAITING_POLL_MS : false,
  });
}

/** Gives what to call when something in the market or in Lethe has changed, or may have. */
export function useChanged(): () => void {
  const cache = useQueryClient();
  return useCallback(() => {
    for (const key of ["market", "lethe", "credit", "billing"])
      void cache.invalidateQueries({ queryKey: [key] });
  }, [cache]);
}
