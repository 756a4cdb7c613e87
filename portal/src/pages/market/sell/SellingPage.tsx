import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";
import { formatUsdc } from "styx-client/internal/money";
import { Link } from "wouter";

import { dayAxis, lastDays } from "../../../ui/calendar";
import { Chart } from "../../../ui/Chart";
import { formatCount } from "../../../ui/format";
import { Stat, Stats } from "../../../ui/layout";
import { Loaded } from "../../../ui/states";
import { Money } from "../../../ui/values";
import { useSession } from "../../../visit/context";
import { Frame } from "../Frame";
import { Bond } from "./Bond";
import { Sales } from "./Sales";
import { Stock } from "./Stock";

/** As many as the server gives. */
const DAYS = 90;

export function SellingPage({ market }: { market: Api["MarketInfo"] }): ReactNode {
  const { http } = useSession();
  const analytics = useQuery({
    queryKey: ["market", "analytics"],
    queryFn: () => body(http.GET("/v1/styx/marketplace/analytics")),
  });
  return (
    <Frame
      title="Selling"
      lead={`What you and your golems sell. Amounts are after Styx's ${market.commission_percent}%.`}
    >
      <Loaded query={analytics}>
        {(figures) => (
          <>
            <Headlines figures={figures} />
            <div className="columns">
              <Earnings sold={figures.days} />
              <Bond bond={figures.bond} reputation={figures.reputation} />
            </div>
          </>
        )}
      </Loaded>
      <Sales />
      <Stock figures={analytics.data?.listings ?? []} />
    </Frame>
  );
}

function Headlines({ figures }: { figures: Api["SellerAnalytics"] }): ReactNode {
  const { earned, in_escrow, refunded, sales, accesses, buyers, returning_buyers } = figures;
  return (
    <Stats>
      <Stat
        label="Earned"
        note={
          <>
            Paid into your <Link href="/billing">credit</Link>
          </>
        }
      >
        <Money amount={earned} />
      </Stat>
      <Stat label="In escrow" note={refunded !== "0" && `${formatUsdc(refunded)} USDC was refunded`}>
        <Money amount={in_escrow} />
      </Stat>
      <Stat label="Sales" note={`Downloaded ${formatCount(accesses)} ${accesses === 1 ? "time" : "times"}`}>
        {formatCount(sales)}
      </Stat>
      <Stat label="Buyers" note={`${formatCount(returning_buyers)} came back`}>
        {formatCount(buyers)}
      </Stat>
    </Stats>
  );
}

function Earnings({ sold }: { sold: Api["SalesDay"][] }): ReactNode {
  const days = lastDays(DAYS, useSession().now());
  const values = days.map((day) => BigInt(sold.find((one) => one.day === day)?.earnings ?? 0));
  return (
    <Chart
      title="Earnings"
      note="USDC, paid or in escrow, by day"
      blank={`No sales in the last ${DAYS} days`}
      unit="usdc"
      axis={dayAxis(days)}
      series={[{ name: "Earnings", values }]}
    />
  );
}
