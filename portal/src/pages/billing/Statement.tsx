import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { Download, ReceiptText } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body, type Http } from "styx-client/internal/http";
import { formatUsdc } from "styx-client/internal/money";

import { addMonths, formatMonth, formatUtcTime, monthOf, startOf } from "../../ui/calendar";
import { Select, useAction } from "../../ui/forms";
import { Card } from "../../ui/layout";
import { saveFile } from "../../ui/save";
import { Empty, Loaded, Problem, Spinner } from "../../ui/states";
import { More, PAGED, Table } from "../../ui/Table";
import { Address } from "../../ui/values";
import { useGolemName, useSession } from "../../visit/context";
import { kindName } from "../shared/kinds";

const ALL = "all";
const PATH = "/v1/styx/statement";

function page(http: Http, query: { since?: string; until?: string; cursor?: string; limit?: number }) {
  // The route's other form is CSV, which has to be asked for.
  return body(http.GET(PATH, { params: { query } })) as Promise<Api["Statement"]>;
}

/** From this month back to that of the first line. */
function useMonths(current: string): string[] {
  const { http } = useSession();
  const { data: first = current } = useQuery({
    queryKey: ["billing", "first line"],
    queryFn: () => page(http, { limit: 1 }),
    select: ({ items }) => items[0]?.at.slice(0, 7),
  });
  const months = [current];
  for (let month = addMonths(current, -1); month >= first; month = addMonths(month, -1)) months.push(month);
  return months;
}

export function Statement(): ReactNode {
  const session = useSession();
  const current = monthOf(session.now());
  const [months, [month, setMonth]] = [useMonths(current), useState(current)];
  const period = month === ALL ? {} : { since: startOf(month), until: startOf(addMonths(month, 1)) };
  const lines = useInfiniteQuery({
    ...PAGED,
    queryKey: ["billing", "statement", period],
    queryFn: ({ pageParam: cursor }) => page(session.http, { ...period, cursor }),
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  });
  const download = useAction(async () => {
    const csv = session.http.GET(PATH, { params: { query: { ...period, format: "csv" } }, parseAs: "blob" });
    saveFile(`styx-statement-${month}.csv`, await body(csv));
  });
  const options = [...months.map((one) => [one, formatMonth(one)] as const), [ALL, "All time"] as const];
  const actions = (
    <div className="row statement-tools">
      <Select label="Month" options={options} value={month} onChange={setMonth} />
      <button
        type="button"
        aria-label="Download CSV"
        aria-disabled={download.pending}
        onClick={() => download.run()}
      >
        {download.pending ? <Spinner /> : <Download aria-hidden />} CSV
      </button>
    </div>
  );
  return (
    <Card title="Statement" actions={actions}>
      {download.error && <Problem error={download.error} title="The statement was not downloaded" />}
      <Loaded query={lines}>
        {(rows) =>
          rows.length > 0 ? (
            <Lines rows={rows} />
          ) : (
            <Empty
              icon={ReceiptText}
              title={month === ALL ? "Nothing yet" : `Nothing in ${formatMonth(month)}`}
            >
              <p>Each top-up, fee, sale and withdrawal gets a line here.</p>
            </Empty>
          )
        }
      </Loaded>
      <More query={lines} />
    </Card>
  );
}

function Lines({ rows }: { rows: Api["StatementLine"][] }): ReactNode {
  const nameOf = useGolemName();
  return (
    <>
      <p className="small muted">
        Oldest first, in USDC. Work that a golem pays for from its own wallet is a deposit and then a fee.
      </p>
      <Table
        caption="Changes to your credit"
        rows={rows}
        columns={[
          { heading: "Time (UTC)", cell: ({ at }) => formatUtcTime(at) },
          { heading: "What", cell: ({ kind }) => kindName(kind) },
          { heading: "Golem", cell: ({ golem }) => golem && nameOf(golem) },
          {
            heading: "Transaction",
            cell: ({ transaction }) =>
              transaction && <Address value={transaction} what="the transaction's hash" />,
          },
          {
            heading: "Amount",
            end: true,
            cell: ({ direction, amount }) => (
              <span className={`figure money-${direction}`}>
                {direction === "in" ? "+" : "−"}
                {formatUsdc(amount)}
              </span>
            ),
          },
          {
            heading: "Credit after",
            end: true,
            cell: ({ balance }) => <span className="figure">{formatUsdc(balance)}</span>,
          },
        ]}
      />
    </>
  );
}
