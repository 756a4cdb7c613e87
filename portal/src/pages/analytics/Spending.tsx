import { useState, type ReactNode } from "react";
import { formatUsdc } from "styx-client/internal/money";

import { dayAxis, monthAxis } from "../../ui/calendar";
import { Chart } from "../../ui/Chart";
import { Card } from "../../ui/layout";
import { Table, type Column } from "../../ui/Table";
import { leaders, payerOf, ranked, seriesOf, sumsBy, type Fee } from "../shared/fees";
import { kindName } from "../shared/kinds";

/** Rows before "Show all". An owner may have 2,000 golems. */
const FIRST_ROWS = 10;

interface Spent {
  fees: Fee[];
  spans: string[];
}

interface Props {
  byDay: Spent;
  byMonth: Spent;
  nameOf: (payer: string) => string;
}

export function Spending({ byDay, byMonth, nameOf }: Props): ReactNode {
  const colours = leaders(byMonth.fees, payerOf);
  const split = { keyOf: payerOf, nameOf, colours };
  return (
    <>
      <div className="columns">
        <Chart
          title="Spend by day"
          note="USDC"
          blank="Nothing spent in this period"
          unit="usdc"
          axis={dayAxis(byDay.spans)}
          series={seriesOf(byDay.fees, byDay.spans, {
            ...split,
            colours: leaders(byDay.fees, payerOf, colours),
          })}
        />
        <Chart
          title="Spend by month"
          note={`USDC, the last ${byMonth.spans.length} months`}
          blank="Nothing spent in these months"
          unit="usdc"
          axis={monthAxis(byMonth.spans)}
          series={seriesOf(byMonth.fees, byMonth.spans, split)}
        />
      </div>
      {byDay.fees.length > 0 && <Breakdown fees={byDay.fees} nameOf={nameOf} />}
    </>
  );
}

function Breakdown({ fees, nameOf }: { fees: Fee[] } & Pick<Props, "nameOf">): ReactNode {
  const [all, setAll] = useState(false);
  const [rows, cells] = [ranked(fees, payerOf), sumsBy(fees, (fee) => `${payerOf(fee)} ${fee.kind}`)];
  const figure = (amount?: bigint) => (
    <span className="figure">{amount === undefined ? "–" : formatUsdc(amount)}</span>
  );
  const kinds = ranked(fees, ({ kind }) => kind).map(([kind]): Column<[string, bigint]> => ({
    heading: kindName(kind),
    end: true,
    cell: ([payer]) => figure(cells.get(`${payer} ${kind}`)),
  }));
  return (
    <Card
      title="Spend by golem"
      actions={<span className="small muted">USDC in this period, from credit and wallets</span>}
    >
      <Table
        caption="Spend by golem and kind of work"
        columns={[
          { heading: "Golem", cell: ([payer]) => nameOf(payer) },
          ...kinds,
          { heading: "Total", end: true, cell: ([, amount]) => <strong>{figure(amount)}</strong> },
        ]}
        rows={all ? rows : rows.slice(0, FIRST_ROWS)}
        rowKey={([payer]) => payer}
      />
      {rows.length > FIRST_ROWS && (
        <button type="button" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${rows.length}`}
        </button>
      )}
    </Card>
  );
}
