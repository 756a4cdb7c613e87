import "./operator.css";

import { useQuery } from "@tanstack/react-query";
import { RefreshCw, ShieldOff } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";
import { Link } from "wouter";

import { dayAxis } from "../../ui/calendar";
import { Chart } from "../../ui/Chart";
import { formatTime, formatWord } from "../../ui/format";
import { Card, Page } from "../../ui/layout";
import { Badge, Empty, Loaded, Notice, Spinner } from "../../ui/states";
import { Snippet } from "../../ui/values";
import { useSession } from "../../visit/context";
import { leaders, seriesOf, type Fee } from "../shared/fees";
import { kindName } from "../shared/kinds";
import { QueriesChart } from "../shared/QueriesChart";
import { grouped, isFault, textOf, type Metric } from "./figures";

/** Where the faults that wait for a ruling are decided. */
const DOCKETS = new Map([
  ["disputes_open", "/market/disputes"],
  ["appeals_open", "/lethe/moderation"],
]);

export default function OperatorPage(): ReactNode {
  return useSession().granted.operator ? <Overview /> : <NotOperator />;
}

function NotOperator(): ReactNode {
  const { wallet } = useSession();
  return (
    <Page title="Operator">
      <Card>
        <Empty icon={ShieldOff} title="This page is for whoever runs the server">
          {wallet ? (
            <>
              <p>
                Your wallet is not one of its operators. If the server is yours, start it with this setting,
                and sign in again.
              </p>
              <Snippet text={`STYX_OPERATORS=${wallet.address}`} what="the setting" />
            </>
          ) : (
            <p>An operator signs in with a wallet or its key. A recovery code is not enough.</p>
          )}
        </Empty>
      </Card>
    </Page>
  );
}

function Overview(): ReactNode {
  const { http, info } = useSession();
  const overview = useQuery({
    queryKey: ["overview"],
    queryFn: () => body(http.GET("/v1/styx/admin/overview")),
  });
  const refresh = (
    <>
      {overview.data && <span className="small muted">As of {formatTime(overview.data.at)}</span>}
      <button type="button" onClick={() => void overview.refetch({ cancelRefetch: false })}>
        {overview.isFetching ? <Spinner /> : <RefreshCw aria-hidden />} Refresh
      </button>
    </>
  );
  return (
    <Page
      title="Operator"
      lead={`Styx ${info.version}. The figures are sums over all owners, and name none.`}
      actions={refresh}
    >
      <Loaded query={overview}>
        {({ metrics, days }) => (
          <>
            <Faults faults={metrics.filter(isFault)} />
            <div className="columns">
              <Revenue days={days} />
              <QueriesChart items={days} days={days.map(({ day }) => day)} />
              {grouped(metrics).map(([name, members]) => (
                <Group key={name} name={name} metrics={members} />
              ))}
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Faults({ faults }: { faults: Metric[] }): ReactNode {
  if (faults.length === 0) return <Notice tone="good">The server reports no faults.</Notice>;
  return (
    <Notice tone="bad" title="These need your attention">
      {faults.map((fault) => {
        const docket = DOCKETS.get(fault.name);
        return (
          <p key={fault.name}>
            {fault.label}: {textOf(fault)}
            {docket && (
              <>
                . <Link href={docket}>Decide them</Link>
              </>
            )}
          </p>
        );
      })}
    </Notice>
  );
}

function Revenue({ days }: { days: Api["OverviewDay"][] }): ReactNode {
  const fees = days.flatMap(({ day, revenue }) =>
    Object.entries(revenue).map(([kind, amount]) => ({ day, kind, amount })),
  );
  const [spans, keyOf] = [days.map(({ day }) => day), ({ kind }: Fee) => kind];
  return (
    <Chart
      title="Revenue"
      note="USDC, by day"
      blank="No revenue in this period"
      unit="usdc"
      axis={dayAxis(spans)}
      series={seriesOf(fees, spans, { keyOf, nameOf: kindName, colours: leaders(fees, keyOf) })}
    />
  );
}

function Group({ name, metrics }: { name: string; metrics: Metric[] }): ReactNode {
  return (
    <Card title={formatWord(name)}>
      {[...new Set(metrics.map(({ span }) => span))].map((span) => (
        <div key={span} className="metrics">
          <h3>{formatWord(span)}</h3>
          <dl>
            {metrics
              .filter((metric) => metric.span === span)
              .map((metric) => (
                <div key={metric.name}>
                  <dt>{metric.label}</dt>
                  <dd className="figure">
                    {isFault(metric) && <Badge tone="bad">Fault</Badge>} {textOf(metric)}
                  </dd>
                </div>
              ))}
          </dl>
        </div>
      ))}
    </Card>
  );
}
