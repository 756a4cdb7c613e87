import { useEffect, useRef, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";

import { formatUtcTime } from "../../ui/calendar";
import { formatWord } from "../../ui/format";
import { useAction } from "../../ui/forms";
import { Card } from "../../ui/layout";
import { Badge, Loaded, Problem, type Tone } from "../../ui/states";
import { More, Table } from "../../ui/Table";
import { Address, Money } from "../../ui/values";
import { useSession } from "../../visit/context";
import { useRefresh, useWithdrawals } from "./queries";

const STATES: Partial<Record<string, { tone?: Tone; means?: string }>> = {
  waiting: { tone: "warn", means: "For the operator to sign it" },
  sending: { tone: "info", means: "Signed, and not yet confirmed" },
  cancelling: { tone: "warn", means: "It is credit again soon, unless the transfer lands first" },
  paid: { tone: "good" },
};

export function Withdrawals(): ReactNode {
  const [{ http, wallet }, withdrawals, refresh] = [useSession(), useWithdrawals(), useRefresh()];
  const cancel = useAction((withdrawal: string) =>
    http
      .POST("/v1/styx/withdrawals/{withdrawal}/cancel", { params: { path: { withdrawal } } })
      .finally(refresh),
  );

  // When one ends, the credit, the wallet and the statement have changed too.
  // A new one may have ended before it is first seen, so its id counts as a change.
  const newest = withdrawals.data?.[0];
  const state = withdrawals.data && `${newest?.id ?? ""} ${newest?.state ?? ""}`;
  const before = useRef(state);
  useEffect(() => {
    if (before.current && before.current !== state) refresh();
    before.current = state;
  }, [state, refresh]);

  const last = ({ id, state, transaction }: Api["Payout"]) => {
    if (transaction) return <Address value={transaction} what="the transaction's hash" />;
    if (!wallet || (state !== "waiting" && state !== "sending")) return null;
    return (
      <button type="button" className="small" aria-disabled={cancel.pending} onClick={() => cancel.run(id)}>
        Cancel
      </button>
    );
  };

  if (!withdrawals.data?.length && !withdrawals.error) return null;
  return (
    <Card title="Withdrawals">
      {cancel.error && <Problem error={cancel.error} title="It could not be cancelled" />}
      <Loaded query={withdrawals}>
        {(rows) => (
          <Table
            caption="Withdrawals, newest first"
            rows={rows}
            rowKey={({ id }) => id}
            columns={[
              { heading: "Asked (UTC)", cell: (row) => formatUtcTime(row.requested_at) },
              { heading: "To", cell: ({ to }) => <Address value={to} /> },
              { heading: "State", cell: (row) => <State {...row} /> },
              { heading: "Amount", end: true, cell: ({ amount }) => <Money amount={amount} /> },
              { heading: "Transaction", end: true, cell: last },
            ]}
          />
        )}
      </Loaded>
      <More query={withdrawals} />
    </Card>
  );
}

function State({ state, problem }: Api["Payout"]): ReactNode {
  const { tone, means } = STATES[state] ?? {};
  return (
    <div aria-live="polite">
      <Badge tone={tone}>{formatWord(state)}</Badge>
      {means && <p className="small muted">{problem ? `The last try failed: ${problem}` : means}</p>}
    </div>
  );
}
