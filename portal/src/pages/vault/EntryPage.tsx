import { useQuery } from "@tanstack/react-query";
import { ArchiveX, CalendarPlus, ChevronLeft, Trash2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { hasCode } from "styx-client/internal/errors";
import { fetchEntry } from "styx-client/internal/vault";
import { Link, useLocation } from "wouter";

import { entryName } from "../../opening/names";
import { formatRelative, formatTime } from "../../ui/format";
import { Page } from "../../ui/layout";
import { Empty, Loaded, Notice } from "../../ui/states";
import { useGolemName, useSession } from "../../visit/context";
import { Failure } from "../shared/Failure";
import { DeleteDialog } from "./DeleteDialog";
import { DownloadButton } from "./DownloadButton";
import { canExtend, graceEnd, isNear, Marks, Renewal } from "./Expiry";
import { ExtendDialog } from "./ExtendDialog";
import { Keeping } from "./Keeping";
import { Contents } from "./reader/Contents";

/** `list` is the route of the list, with the filters that it had. */
export function EntryPage({ id, list }: { id: string; list: string }): ReactNode {
  const session = useSession();
  const query = useQuery({ queryKey: ["vault", "entry", id], queryFn: () => fetchEntry(session, id) });
  return (
    <div className="stack vault-entry">
      <Link href={list} className="back">
        <ChevronLeft aria-hidden /> All entries
      </Link>
      {hasCode(query.error, "not_found", "invalid_request") ? (
        <Page title="No such entry">
          <Empty icon={ArchiveX} title="This entry is not in your Vault">
            <p>It was deleted, by you or 30 days after it expired, or the link is wrong.</p>
          </Empty>
        </Page>
      ) : (
        <Loaded query={query}>{(entry) => <Entry entry={entry} />}</Loaded>
      )}
    </div>
  );
}

function Entry({ entry }: { entry: Api["VaultEntry"] }): ReactNode {
  const [now, golem, [, navigate]] = [useSession().now(), useGolemName()(entry.golem), useLocation()];
  const [dialog, setDialog] = useState<"extend" | "delete" | null>(null);
  const [failure, setFailure] = useState<Error | null>(null);
  const [expiry, close] = [entry.expires_at ?? "", () => setDialog(null)];
  const lead = (
    <span className="vault-name">
      <span>
        Stored by <Link href={`/vault?golem=${entry.golem}`}>{golem}</Link> on {formatTime(entry.created_at)}
      </span>
      <Marks entry={entry} />
    </span>
  );
  const actions = (
    <>
      {!entry.expired && <DownloadButton entry={entry} onFailure={setFailure} />}
      {canExtend(entry, now) && (
        <button
          type="button"
          className={isNear(entry, now) ? "primary" : undefined}
          onClick={() => setDialog("extend")}
        >
          <CalendarPlus aria-hidden /> Extend
        </button>
      )}
      <button type="button" className="danger" onClick={() => setDialog("delete")}>
        <Trash2 aria-hidden /> Delete
      </button>
    </>
  );
  return (
    <Page title={entryName(entry)} lead={lead} actions={actions}>
      {failure && <Failure error={failure} />}
      {!entry.expired && isNear(entry, now) && (
        <Notice tone="warn" title={`Expires ${formatRelative(expiry, now)}`}>
          <p>
            <Renewal entry={entry} />
          </p>
        </Notice>
      )}
      {entry.expired ? (
        <Notice tone="bad" title="Expired">
          <p>
            This entry expired on {formatTime(expiry, "date")}, and cannot be read.{" "}
            {canExtend(entry, now)
              ? `Extend it by ${formatTime(graceEnd(entry), "date")} to read it again. After that it is deleted.`
              : "That is too long ago to extend it."}
          </p>
        </Notice>
      ) : (
        <Contents entry={entry} />
      )}
      <Keeping entry={entry} />
      {dialog === "extend" && <ExtendDialog entry={entry} onClose={close} />}
      {dialog === "delete" && (
        <DeleteDialog entry={entry} onClose={close} onDeleted={() => navigate("/vault", { replace: true })} />
      )}
    </Page>
  );
}
