// What Lethe's pages read.

import { skipToken, useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";

import { useDoor } from "../../visit/context";
import { publicHttp } from "../shared/queries";

export function useLetheInfo(): UseQueryResult<Api["LetheInfo"]> {
  return useQuery({ queryKey: ["lethe", "info"], queryFn: () => body(publicHttp.GET("/v1/styx/lethe")) });
}

/** It has no data for a visitor who is not signed in. */
export function useOwnStanding(): UseQueryResult<Api["OwnStanding"]> {
  const http = useDoor().visit?.session.http;
  return useQuery({
    queryKey: ["lethe", "standing"],
    queryFn: http ? () => body(http.GET("/v1/styx/lethe/standing")) : skipToken,
  });
}

export function useHasVote(): boolean {
  return (useOwnStanding().data?.voice ?? 0) > 0;
}
