import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { Archive, SearchX, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";
import { Link } from "wouter";

import { entryName } from "../../opening/names";
import { formatBytes, formatTime } from "../../ui/format";
import { Card, Page } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { More, PAGED, Table, type Column } from "../../ui/Table";
import { Snippet } from "../../ui/values";
import { useGolemName, useSession } from "../../visit/context";
import { DeleteDialog } from "./DeleteDialog";
import { canExtend, Expiry, Marks } from "./Expiry";
import { ExtendDialog } from "./ExtendDialog";
import { Filters, queryOf, useFilter, type Filter } from "./Filters";

type VaultEntry = Api["VaultEntry"];

export function ListPage(): ReactNode {
  const [{ http }, filter] = [useSession(), useFilter()];
  const query = useInfiniteQuery({
    queryKey: ["vault", "list", filter],
    queryFn: ({ pageParam: cursor }) =>
      body(http.GET("/v1/styx/entries", { params: { query: { ...queryOf(filter), cursor } } })),
    placeholderData: keepPreviousData,
    ...PAGED,
  });

  return (
    <Page title="Vault" lead="What your golems have sealed. An entry is decrypted here, when you open it.">
      <Card>
        <Filters filter={filter} />
        <Loaded query={query}>
          {({ pages }) => {
            const entries = pages.flatMap((page) => page.items);
            return entries.length > 0 ? <Entries entries={entries} /> : <Nothing filter={filter} />;
          }}
        </Loaded>
        <More query={query} />
      </Card>
    </Page>
  );
}

function Nothing({ filter }: { filter: Filter }): ReactNode {
  const isReversed = filter.to !== "" && filter.from > filter.to;
  return Object.values(filter).some(Boolean) ? (
    <Empty icon={SearchX} title={isReversed ? "From is later than To" : "No entry matches these filters"}>
      <Link href="/vault">Clear the filters</Link>
    </Empty>
  ) : (
    <Empty icon={Archive} title="The Vault is empty">
      <p>
        Once you have <Link href="/golems">a golem</Link>, this makes its first backup:
      </p>
      <Snippet text="golem backup" what="the command" />
    </Empty>
  );
}

function Entries({ entries }: { entries: VaultEntry[] }): ReactNode {
  const [now, nameOf] = [useSession().now(), useGolemName()];
  const [extending, setExtending] = useState<VaultEntry | null>(null);
  const [deleting, setDeleting] = useState<VaultEntry | null>(null);
  const whose = (entry: VaultEntry) => `${entryName(entry)} of ${nameOf(entry.golem)}`;
  const columns: Column<VaultEntry>[] = [
    {
      heading: "Entry",
      cell: (entry) => (
        <span className="vault-name">
          <Link href={`/vault/${encodeURIComponent(entry.id)}`} aria-label={whose(entry)}>
            {entryName(entry)}
          </Link>
          <Marks entry={entry} />
        </span>
      ),
    },
    { heading: "Golem", cell: (entry) => nameOf(entry.golem) },
    { heading: "Stored", cell: (entry) => formatTime(entry.created_at) },
    { heading: "Expires", cell: (entry) => <Expiry entry={entry} /> },
    {
      heading: "Size",
      end: true,
      cell: (entry) => <span className="figure">{formatBytes(entry.size)}</span>,
    },
    {
      heading: "Actions",
      end: true,
      unheaded: true,
      cell: (entry) => (
        <span className="vault-actions">
          {canExtend(entry, now) && (
            <button
              type="button"
              className="small"
              aria-label={`Extend ${whose(entry)}`}
              onClick={() => setExtending(entry)}
            >
              Extend
            </button>
          )}
          <button
            type="button"
            className="quiet small"
            aria-label={`Delete ${whose(entry)}`}
            title="Delete"
            onClick={() => setDeleting(entry)}
          >
            <Trash2 aria-hidden />
          </button>
        </span>
      ),
    },
  ];
  return (
    <>
      <Table caption="Vault entries, newest first" columns={columns} rows={entries} rowKey={({ id }) => id} />
      {extending && <ExtendDialog entry={extending} onClose={() => setExtending(null)} />}
      {deleting && <DeleteDialog entry={deleting} onClose={() => setDeleting(null)} />}
    </>
  );
}
