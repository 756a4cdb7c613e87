// What the billing page reads, and how it is brought up to date.

import {
  useInfiniteQuery,
  useQuery,
  useQueryClient,
  type UseInfiniteQueryResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import { useCallback } from "react";
import type { Api } from "styx-client/internal/api";
import { isOpen } from "styx-client/internal/credit";
import { body } from "styx-client/internal/http";

import { startOf } from "../../ui/calendar";
import { PAGED } from "../../ui/Table";
import { useSession } from "../../visit/context";
import { sum } from "../shared/fees";

/** About a block of Base. */
const OPEN_WITHDRAWAL_POLL_MS = 2_000;
const WITHDRAWALS_A_PAGE = 5;

export function useWalletBalance(): UseQueryResult<bigint> {
  const { http, wallet } = useSession();
  const queryFn = async () => BigInt((await body(http.GET("/v1/styx/wallet"))).balance);
  return useQuery({ queryKey: ["billing", "wallet"], queryFn, enabled: wallet !== null });
}

export function useFeesSince(month: string): UseQueryResult<bigint> {
  const { http } = useSession();
  const params = { query: { since: startOf(month) } };
  const queryFn = async () => sum((await body(http.GET("/v1/styx/spend", { params }))).items);
  return useQuery({ queryKey: ["billing", "fees", month], queryFn });
}

export function useWithdrawals(): UseInfiniteQueryResult<Api["Payout"][]> {
  const { http } = useSession();
  return useInfiniteQuery({
    ...PAGED,
    queryKey: ["billing", "withdrawals"],
    queryFn: ({ pageParam: cursor }) =>
      body(http.GET("/v1/styx/withdrawals", { params: { query: { cursor, limit: WITHDRAWALS_A_PAGE } } })),
    select: ({ pages }) => pages.flatMap(({ items }) => items),
    refetchInterval: ({ state }) =>
      state.data?.pages[0]?.items.some(isOpen) ? OPEN_WITHDRAWAL_POLL_MS : false,
  });
}

/** Gives what to call when money has moved, or may have. */
export function useRefresh(): () => void {
  const cache = useQueryClient();
  return useCallback(() => {
    for (const key of ["credit", "billing"]) void cache.invalidateQueries({ queryKey: [key] });
  }, [cache]);
}
