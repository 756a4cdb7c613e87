// What the lists of golems have in common.

import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { body } from "styx-client/internal/http";

import { formatWord } from "../../ui/format";
import { Badge } from "../../ui/states";
import { useSession, type Golem } from "../../visit/context";

/** In the order that they are listed. */
const TONES = { alive: "good", dead: undefined, revoked: "bad" } as const;

export function stateOf(golem: Golem): keyof typeof TONES {
  return golem.revoked ? "revoked" : golem.died_at ? "dead" : "alive";
}

export function StateBadge({ golem }: { golem: Golem }): ReactNode {
  const state = stateOf(golem);
  return <Badge tone={TONES[state]}>{formatWord(state)}</Badge>;
}

/** Those with the words in their name or address, the living first. */
export function findGolems(all: Golem[], words: string): Golem[] {
  const order = Object.keys(TONES);
  return all
    .filter(({ name, id }) => `${name} ${id}`.toLowerCase().includes(words.trim().toLowerCase()))
    .toSorted((a, b) => order.indexOf(stateOf(a)) - order.indexOf(stateOf(b)));
}

/** This UTC month's fees by golem, from credit and by x402 alike. */
export function useMonthsFees(): UseQueryResult<Map<string, bigint>> {
  const session = useSession();
  const queryFn = async () => {
    const since = `${new Date(session.now()).toISOString().slice(0, 7)}-01T00:00:00Z`;
    const { items } = await body(session.http.GET("/v1/styx/spend", { params: { query: { since } } }));
    const fees = new Map<string, bigint>();
    for (const { golem, amount } of items)
      if (golem) fees.set(golem, (fees.get(golem) ?? 0n) + BigInt(amount));
    return fees;
  };
  return useQuery({ queryKey: ["golems", "fees"], queryFn });
}
