// The server does not know who inherited from whom. That is in the manifest of each sealed backup.

import { skipToken, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { body } from "styx-client/internal/http";

import { glance } from "../../opening/glance";
import { formatBytes } from "../../ui/format";
import { useAccount, useSession } from "../../visit/context";

/** A backup is read to its end before any of it is believed. A larger one is read only when asked for. */
const UNASKED_BYTES = 4 << 20;
const NEWEST = 20;
/** Of a longer line, the founder and these are shown. */
const NEAREST = 4;
const WITH_MANIFEST = ["grimoire_bundle", "grimoire_delta", "death_testament", "playbook"];

export function Lineage({ golem }: { golem: string }): ReactNode {
  const [session, account, [asked, setAsked]] = [useSession(), useAccount(), useState(false)];
  const smallest = useQuery({
    queryKey: ["lineage", golem],
    staleTime: (query) => (query.state.data ? Infinity : 0),
    queryFn: async () => {
      const { items } = await body(
        session.http.GET("/v1/styx/entries", { params: { query: { golem, limit: NEWEST } } }),
      );
      const readable = items.filter(
        (entry) => WITH_MANIFEST.includes(entry.type) && !entry.expired && !entry.damaged,
      );
      return readable.filter((entry) => entry.golem === golem).toSorted((a, b) => a.size - b.size)[0] ?? null;
    },
  });
  const entry = smallest.data;
  const waits = entry && entry.size > UNASKED_BYTES && !asked;
  const lineage = useQuery({
    queryKey: ["lineage", golem, entry?.id],
    staleTime: Infinity,
    queryFn: entry && !waits ? ({ signal }) => glance(session, account, "lineage", entry, signal) : skipToken,
  });

  const error = smallest.error ?? lineage.error;
  if (error) return <span className="muted">Not known. {error.message}</span>;
  if (entry === null) return <span className="muted">No backup to read it from</span>;
  if (!lineage.data && waits) {
    return (
      <button type="button" className="small" onClick={() => setAsked(true)}>
        Read it from a backup of {formatBytes(entry.size)}
      </button>
    );
  }
  if (!lineage.data) return <span className="muted">Decrypting…</span>;
  const { data: line } = lineage;
  const names = line.map(({ name }) => name);
  const shown = names.length > NEAREST + 2 ? [names[0], "…", ...names.slice(-NEAREST)] : names;
  return (
    <>
      {line.length > 1 ? shown.join(" → ") : "First of its line"}{" "}
      <span className="unit figure">generation {line.at(-1)?.generation}</span>
    </>
  );
}
