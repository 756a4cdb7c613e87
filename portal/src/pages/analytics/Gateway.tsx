import type { ReactNode } from "react";

import { dayAxis } from "../../ui/calendar";
import { Chart } from "../../ui/Chart";
import { formatCount, formatShare } from "../../ui/format";
import { Stat, Stats } from "../../ui/layout";
import { daily, total, type Counted } from "../shared/counts";

/** What `golem gateway` has reported, if anything. Each downgrade had context, and each context a request. */
export function Gateway({ items, days }: { items: Counted[]; days: string[] }): ReactNode {
  const requests = total(items, "gateway_requests");
  if (requests === 0) return null;
  const part = (label: string, count: number) => (
    <Stat label={label} note={`${formatShare(count / requests)} of requests`}>
      {formatCount(count)}
    </Stat>
  );
  const without = (all: string, some: string) => {
    const less = daily(items, days, some);
    return daily(items, days, all).map((count, at) => count - (less[at] ?? 0));
  };
  return (
    <>
      <Stats>
        <Stat label="Gateway requests" note="As the golems report them">
          {formatCount(requests)}
        </Stat>
        {part("Given context", total(items, "gateway_contexts"))}
        {part("Sent to a smaller model", total(items, "gateway_downgrades"))}
      </Stats>
      <Chart
        title="Gateway"
        note="Requests to language models, by day"
        blank="No requests in this period"
        unit="count"
        axis={dayAxis(days)}
        series={[
          { name: "No context", values: without("gateway_requests", "gateway_contexts"), colour: 2 },
          {
            name: "Context, same model",
            values: without("gateway_contexts", "gateway_downgrades"),
            colour: 1,
          },
          { name: "Context, smaller model", values: daily(items, days, "gateway_downgrades"), colour: 3 },
        ]}
      />
    </>
  );
}
