import type { ReactNode } from "react";

import { dayAxis } from "../../ui/calendar";
import { Chart } from "../../ui/Chart";
import { daily, dailyHitRate, LATENCIES, total, type Counted } from "../shared/counts";
import { QueriesChart } from "../shared/QueriesChart";

export function ActivityCharts({ items, days }: { items: Counted[]; days: string[] }): ReactNode {
  const axis = dayAxis(days);
  return (
    <>
      <QueriesChart items={items} days={days} />
      <div className="columns">
        <Chart
          title="Cache hit rate"
          note="On days with queries"
          blank="No queries in this period"
          unit="share"
          axis={axis}
          series={[{ name: "Hit rate", values: dailyHitRate(items, days), colour: 3 }]}
        />
        <Chart
          title="Latency"
          note="Milliseconds in the server, payment aside"
          blank="No queries in this period"
          unit="count"
          axis={{
            heading: "Time",
            labels: LATENCIES.map(({ range }) => `${range} ms`),
            ticks: LATENCIES.map(({ tick }) => tick),
          }}
          series={[{ name: "Queries", values: LATENCIES.map(({ counter }) => total(items, counter)) }]}
        />
        <Chart
          title="Entries"
          note="In the searchable index, by day"
          blank="None indexed or expired in this period"
          unit="count"
          axis={axis}
          series={[
            { name: "Indexed", values: daily(items, days, "indexed") },
            { name: "Expired", values: daily(items, days, "expired") },
          ]}
        />
        <Chart
          title="Votes"
          note="On indexed entries, by day"
          blank="None validated or contradicted in this period"
          unit="count"
          axis={axis}
          series={[
            { name: "Validated", values: daily(items, days, "validated") },
            { name: "Contradicted", values: daily(items, days, "contradicted"), colour: 4 },
          ]}
        />
      </div>
    </>
  );
}
