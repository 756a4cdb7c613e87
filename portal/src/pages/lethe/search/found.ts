// The last search and its answer. It was paid for, so it lasts as long as the visit, and nothing fetches it again.

import { skipToken, useQuery, useQueryClient } from "@tanstack/react-query";
import type { Api } from "styx-client/internal/api";
import type { Question } from "styx-client/internal/lethe";

/** With the vote that was cast on it since it was found. */
export type Hit = Api["LetheHit"] & { verdict?: Api["Verdict"] };

export interface Found {
  question: Question;
  model?: string | null;
  hits: Hit[];
}

const KEY = ["lethe answer"];

interface Kept {
  found: Found | undefined;
  keep: (found: Found) => void;
  /** Changes one hit, or with `null` drops it. */
  amend: (id: string, change: Partial<Hit> | null) => void;
}

export function useFound(): Kept {
  const cache = useQueryClient();
  return {
    found: useQuery<Found>({ queryKey: KEY, queryFn: skipToken, gcTime: Infinity }).data,
    keep: (found) => void cache.setQueryData(KEY, found),
    amend: (id, change) => {
      const amended = (hit: Hit) => (hit.id !== id ? [hit] : change ? [{ ...hit, ...change }] : []);
      cache.setQueryData<Found>(KEY, (found) => found && { ...found, hits: found.hits.flatMap(amended) });
    },
  };
}
