// The golems to choose from, each as its newest state in the Vault has it.

import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";
import { Bot, SearchX } from "lucide-react";
import { useState, type ReactNode } from "react";
import { newestEntry } from "styx-client/internal/vault";
import { Link } from "wouter";

import { glance } from "../../opening/glance";
import { formatTime } from "../../ui/format";
import { Input } from "../../ui/forms";
import { Card, Page } from "../../ui/layout";
import { Empty } from "../../ui/states";
import { useAccount, useSession, type Golem } from "../../visit/context";
import { findGolems } from "../shared/golems";
import { POLL_MS } from "./useFollowing";
import { Vitals } from "./Vitals";

/** Each row downloads and decrypts its golem's state. */
const PAGE = 12;

export function GolemList({ golems }: { golems: Golem[] }): ReactNode {
  const [[words, setWords], [shown, setShown]] = [useState(""), useState(PAGE)];
  const found = findGolems(golems, words);
  return (
    <Page title="Knowledge" lead="What each golem knows, dreams and feels, decrypted here from its backups.">
      {golems.length > PAGE && (
        <Input type="search" label="Find by name or address" value={words} onChange={setWords} />
      )}
      <Card>
        {golems.length === 0 && (
          <Empty icon={Bot} title="You have no golems yet">
            <Link href="/golems">Enrol one</Link>
          </Empty>
        )}
        {golems.length > 0 && found.length === 0 && (
          <Empty icon={SearchX} title="No golem has that in its name or address" />
        )}
        <ul className="golem-list">
          {found.slice(0, shown).map((golem) => (
            <Listed key={golem.id} golem={golem} />
          ))}
        </ul>
        {found.length > shown && (
          <button type="button" onClick={() => setShown(shown + PAGE)}>
            Show more
          </button>
        )}
      </Card>
    </Page>
  );
}

function Listed({ golem }: { golem: Golem }): ReactNode {
  const [session, account] = [useSession(), useAccount()];
  const newest = useQuery({
    queryKey: ["state", golem.id],
    queryFn: ({ signal }) => newestEntry(session, { golem: golem.id, type: "golem_state" }, signal),
    refetchInterval: golem.died_at || golem.revoked ? false : POLL_MS,
  });
  const entry = newest.data?.expired ? null : newest.data;
  const state = useQuery({
    queryKey: ["state", golem.id, entry?.id],
    queryFn: entry ? ({ signal }) => glance(session, account, "state", entry, signal) : skipToken,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    // Plain text goes when the page does.
    gcTime: 0,
  });
  const [error, shown] = [newest.error ?? state.error, entry && state.data];
  const note = shown ? `As of ${formatTime(shown.at)}` : entry === null ? "No recent state" : "";
  return (
    <li className="row" aria-label={golem.name}>
      <Link href={`/knowledge/${golem.id}`}>{golem.name}</Link>
      <Vitals golem={golem} snapshot={shown?.snapshot} />
      <span className="small muted">{error ? `Its state is not known. ${error.message}` : note}</span>
    </li>
  );
}
