// What the server knows of an entry, and whether it goes on keeping it.

import { Pin, PinOff } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";

import { formatBytes, formatTime } from "../../ui/format";
import { useAction } from "../../ui/forms";
import { Card, Facts } from "../../ui/layout";
import { Problem } from "../../ui/states";
import { toast } from "../../ui/toast";
import { Address, CopyButton } from "../../ui/values";
import { useSession } from "../../visit/context";
import { Renewal } from "./Expiry";
import { useChanged, useNewestBundle } from "./queries";
import { isInNewestBackup } from "./renewal";

interface Props {
  entry: Api["VaultEntry"];
}

export function Keeping({ entry }: Props): ReactNode {
  return (
    <div className="columns">
      <Card title="Expiry and renewal">
        <Facts
          items={{
            [entry.expired ? "Expired" : "Expires"]: entry.expires_at
              ? formatTime(entry.expires_at)
              : "Never",
            Renewal: entry.expires_at && <Renewal entry={entry} />,
          }}
        />
        {entry.expires_at && <Pinning entry={entry} />}
      </Card>
      <Card title="Sealed object">
        <Facts
          items={{
            Id: (
              <>
                <code>{entry.id}</code>
                <CopyButton text={entry.id} what="the id" />
              </>
            ),
            Size: formatBytes(entry.size),
            "Key epoch": entry.epoch,
            "SHA-256": <Address value={entry.sha256} what="the hash" />,
          }}
        />
      </Card>
    </div>
  );
}

function Pinning({ entry }: Props): ReactNode {
  const [{ http }, changed, newest] = [useSession(), useChanged(), useNewestBundle(entry).data ?? null];
  const { run, pending, error } = useAction(async (renew: boolean) => {
    await http.PUT("/v1/styx/entries/{id}/renewal", { params: { path: { id: entry.id } }, body: { renew } });
    await changed();
    toast(renew ? "It is pinned." : "Its renewal is off.");
  });
  return (
    <>
      <p className="small muted">
        Three days before expiry, Styx renews each golem&apos;s newest backup, and whatever you have pinned.
      </p>
      {error && <Problem error={error} />}
      <div className="row">
        <button type="button" aria-disabled={pending} onClick={() => run(!entry.pinned)}>
          {entry.pinned ? <PinOff aria-hidden /> : <Pin aria-hidden />}
          {entry.pinned ? "Unpin and stop renewing" : "Pin"}
        </button>
        {!entry.pinned && entry.renew && isInNewestBackup(entry, newest) && (
          <button type="button" aria-disabled={pending} onClick={() => run(false)}>
            Stop renewing
          </button>
        )}
      </div>
    </>
  );
}
