import type { ReactNode } from "react";
import { formatUsdc } from "styx-client/internal/money";
import { Link } from "wouter";

import { entryName } from "../../../opening/names";
import { formatBytes, formatTime, plural } from "../../../ui/format";
import { Card, Facts } from "../../../ui/layout";
import { Money } from "../../../ui/values";
import { useSession, type Golem } from "../../../visit/context";
import { useMonthsFees } from "../../shared/golems";
import type { Known } from "../follower";

/** What the Vault and the list of golems tell of its syncing and its spending. */
export function Upkeep({ golem, known }: { golem: Golem; known: Known }): ReactNode {
  const [fees, isPaid] = [useMonthsFees(), useSession().info.payments !== "free"];
  const { bundle, deltas, asOf, summary } = known;
  return (
    <Card title="Sync and spend">
      <Facts
        items={{
          Backup: (
            <>
              <Link href={`/vault/${bundle.id}`}>{entryName(bundle)}</Link> of {formatBytes(bundle.size)},
              with {plural(deltas, "delta")}
            </>
          ),
          "Last stored": formatTime(asOf),
          "State recorded": summary.state && formatTime(summary.state.at),
          "Kept until": bundle.expires_at ? formatTime(bundle.expires_at, "date") : "You delete it",
          "Last signed in": golem.last_seen_at ? formatTime(golem.last_seen_at) : "Never",
          "Spent this month":
            isPaid &&
            (fees.data ? <Money amount={fees.data.get(golem.id) ?? 0n} /> : (fees.error?.message ?? "…")),
          Allowance: isPaid && !golem.revoked && (
            <>
              <Money amount={golem.allowance} /> of credit, {formatUsdc(golem.spent_this_month)} used
            </>
          ),
        }}
      />
    </Card>
  );
}
