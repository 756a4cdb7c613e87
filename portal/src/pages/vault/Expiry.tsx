// When an entry expires, and what will happen then.

import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { GRACE_MS, isFree } from "styx-client/internal/prices";

import { DAY_MS, formatRelative, formatTime } from "../../ui/format";
import { Badge } from "../../ui/states";
import { useSession } from "../../visit/context";
import { useOutlook } from "./queries";
import type { Outlook } from "./renewal";

interface Props {
  entry: Api["VaultEntry"];
}

const NEAR_MS = 7 * DAY_MS;

const OUTLOOKS: Record<Outlook, string> = {
  renews: "Will be renewed from credit",
  damaged: "Will not be renewed: it is damaged",
  off: "Will not be renewed: renewal is off",
  unpinned: "Will not be renewed: it is not pinned",
  replaced: "Will not be renewed: it is not in the newest backup",
  no_credit: "Will not be renewed: too little credit",
  no_allowance: "Will not be renewed: its golem's allowance is spent",
};

export function isNear({ expires_at }: Api["VaultEntry"], now: number): boolean {
  return expires_at != null && Date.parse(expires_at) - now <= NEAR_MS;
}

export function graceEnd({ expires_at }: Api["VaultEntry"]): number {
  return Date.parse(expires_at ?? "") + GRACE_MS;
}

/** False too for one that never expires. */
export function canExtend(entry: Api["VaultEntry"], now: number): boolean {
  return graceEnd(entry) > now;
}

export function Renewal({ entry }: Props): ReactNode {
  const [{ info }, outlook] = [useSession(), useOutlook(entry)];
  if (outlook === "renews" && isFree(info.vault_prices)) return "Will be renewed";
  return outlook && OUTLOOKS[outlook];
}

export function Expiry({ entry }: Props): ReactNode {
  const now = useSession().now();
  if (!entry.expires_at) return <span className="muted">Never</span>;
  if (!entry.expired && !isNear(entry, now)) return formatTime(entry.expires_at, "date");
  return (
    <>
      <span title={formatTime(entry.expires_at)}>
        <Badge tone={entry.expired ? "bad" : "warn"}>
          {entry.expired ? "Expired" : "Expires"} {formatRelative(entry.expires_at, now)}
        </Badge>
      </span>
      <div className="small muted">
        {!entry.expired ? (
          <Renewal entry={entry} />
        ) : canExtend(entry, now) ? (
          `Can be extended until ${formatTime(graceEnd(entry), "date")}`
        ) : (
          "Too long ago to extend"
        )}
      </div>
    </>
  );
}

export function Marks({ entry }: Props): ReactNode {
  return (
    <>
      {entry.damaged && <Badge tone="bad">Damaged</Badge>}
      {entry.pinned && <Badge tone="info">Pinned</Badge>}
    </>
  );
}
