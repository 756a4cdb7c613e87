// What pages know of the server, and of who is signed in.

import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { createContext, use } from "react";
import type { Account } from "styx-client/internal/account";
import type { Api } from "styx-client/internal/api";
import type { Entrance } from "styx-client/internal/enter";
import { hasCode } from "styx-client/internal/errors";
import { body } from "styx-client/internal/http";
import { serverInfo, type Session } from "styx-client/internal/session";

import { shorten } from "../ui/format";

/** The server is wherever this page came from. Routes are in the fragment, which is never sent. */
export const SERVER_URL = new URL(".", location.href).href.slice(0, -1);

/** Someone who has signed in. */
export interface Visit extends Entrance {
  /** With its keys, or why those are not at hand. */
  account: Account | Error;
}

export interface Door {
  visit: Visit | null;
  /** Why the last visit ended, if its owner did not end it. */
  reason: string | null;
  enter: (visit: Visit) => void;
  lock: (reason?: string) => void;
}

export const DoorContext = createContext<Door | null>(null);

export function useDoor(): Door {
  const door = use(DoorContext);
  if (!door) throw new Error("This is outside the app.");
  return door;
}

export function useVisit(): Visit {
  const { visit } = useDoor();
  if (!visit) throw new Error("This page needs a session.");
  return visit;
}

export function useSession(): Session {
  return useVisit().session;
}

export function useAccount(): Account {
  const { account } = useVisit();
  if (account instanceof Error) throw account;
  return account;
}

export function useServerInfo(): UseQueryResult<Api["ServerInfo"]> {
  return useQuery({ queryKey: ["info"], queryFn: () => serverInfo(SERVER_URL), staleTime: Infinity });
}

export type Golem = Api["GolemInfo"] & { revoked: boolean };

/** Of a member that the server's list lacks. */
const UNLISTED = { enrolled_at: "Not known", allowance: "0", spent_this_month: "0" };

export function useGolems(): UseQueryResult<Golem[]> {
  const { session, account } = useVisit();
  const queryFn = async () => {
    const { items } = await body(session.http.GET("/v1/styx/golems"));
    if (account instanceof Error)
      return items.map((golem) => ({ ...golem, revoked: Boolean(golem.revoked_at) }));
    // Who is a member, by what name, and whether it still gets new keys, only the signed roster says.
    const listed = new Map(items.map((golem) => [golem.id, golem]));
    return (await account.refresh()).members.map(({ golem: id, name, revoked_in }) => ({
      ...(listed.get(id) ?? UNLISTED),
      id,
      name,
      revoked: revoked_in !== 0,
    }));
  };
  return useQuery({ queryKey: ["golems"], queryFn, enabled: !hasCode(account, "no_account") });
}

/** Gives a golem's name, or failing that its address. */
export function useGolemName(): (golem: string) => string {
  const { data } = useGolems();
  return (golem) => data?.find(({ id }) => id === golem)?.name ?? shorten(golem);
}

/** The owner's credit, in millionths. */
export function useCredit(): UseQueryResult<bigint> {
  const { http } = useSession();
  return useQuery({
    queryKey: ["credit"],
    queryFn: async () => BigInt((await body(http.GET("/v1/styx/credit"))).balance),
  });
}
