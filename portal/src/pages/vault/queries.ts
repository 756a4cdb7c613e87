// What the Vault's pages know of the server's state.

import { useQuery, useQueryClient, type UseQueryResult } from "@tanstack/react-query";
import type { Api } from "styx-client/internal/api";
import { newestBundle } from "styx-client/internal/vault";

import { useCredit, useGolems, useSession } from "../../visit/context";
import { isBackup, outlookOf, type Outlook } from "./renewal";

/** So that the rows of a list share one request, whenever each appears. */
const FRESH_MS = 10_000;

export function useNewestBundle(entry: Api["VaultEntry"]): UseQueryResult<Api["VaultEntry"] | null> {
  const [session, golem] = [useSession(), isBackup(entry) ? entry.golem : null];
  return useQuery({
    queryKey: ["vault", "newest", golem],
    queryFn: () => (golem ? newestBundle(session, golem) : null),
    staleTime: FRESH_MS,
  });
}

/** `null` until all that it depends on is known. */
export function useOutlook(entry: Api["VaultEntry"]): Outlook | null {
  const [{ info }, credit, newest] = [useSession(), useCredit().data, useNewestBundle(entry).data];
  const golem = useGolems().data?.find(({ id }) => id === entry.golem);
  if (credit === undefined || newest === undefined || !golem) return null;
  const left = BigInt(golem.allowance) - BigInt(golem.spent_this_month);
  return outlookOf(entry, { prices: info.vault_prices, credit, newest, allowance: left > 0n ? left : 0n });
}

/** A change to an entry can show in the credit, the statement, the usage and the golems' last backups. */
export function useChanged(): () => Promise<void> {
  const cache = useQueryClient();
  return () => cache.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "info" });
}
