import type { ReactNode } from "react";

import { dayAxis } from "../../ui/calendar";
import { Chart } from "../../ui/Chart";
import { daily, type Counted } from "./counts";

export function QueriesChart({ items, days }: { items: Counted[]; days: string[] }): ReactNode {
  const hits = daily(items, days, "cache_hits");
  const misses = daily(items, days, "queries").map((queries, at) => queries - (hits[at] ?? 0));
  return (
    <Chart
      title="Queries"
      note="By day"
      blank="No queries in this period"
      unit="count"
      axis={dayAxis(days)}
      series={[
        { name: "Searched", values: misses },
        { name: "From the cache", values: hits, colour: 3 },
      ]}
    />
  );
}
