import "./analytics.css";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChartColumn } from "lucide-react";
import { useState, type ReactNode } from "react";
import { body } from "styx-client/internal/http";

import { lastDays, lastMonths } from "../../ui/calendar";
import { DAY_MS } from "../../ui/format";
import { Segments, Select } from "../../ui/forms";
import { Card, Page } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Snippet } from "../../ui/values";
import { useGolemName, useGolems, useSession } from "../../visit/context";
import { usesIndex } from "../shared/counts";
import { OWNER, payerOf, sum } from "../shared/fees";
import { ActivityCharts } from "./ActivityCharts";
import { Gateway } from "./Gateway";
import { Headlines } from "./Headlines";
import { Spending } from "./Spending";

const PERIODS = ["7", "30", "90", "365"].map((days) => [days, `${days} days`] as const);
const MONTHS = 12;
/** Enough for twelve calendar months, and for the longest period. */
const SPEND_DAYS = 366;
const EVERYONE = "";

const FIRST_STEPS = `golem init --name ada --owner-key owner.key --searchable
golem remember "Gas is cheapest at dawn"
golem sync
golem recall --from styx "when is gas cheap"`;

function useUsage(period: number) {
  const session = useSession();
  const queryFn = async () => {
    const now = session.now();
    const last = (days: number) => ({
      params: { query: { since: new Date(now - (days - 1) * DAY_MS).toISOString() } },
    });
    const [activity, spend] = await Promise.all([
      body(session.http.GET("/v1/styx/activity", last(period))),
      body(session.http.GET("/v1/styx/spend", last(SPEND_DAYS))),
    ]);
    return {
      days: lastDays(period, now),
      months: lastMonths(MONTHS, now),
      counts: activity.items,
      fees: spend.items,
    };
  };
  return useQuery({ queryKey: ["analytics", period], queryFn, placeholderData: keepPreviousData });
}

export default function AnalyticsPage(): ReactNode {
  const [[period, setPeriod], [golem, setGolem]] = [useState("30"), useState(EVERYONE)];
  const [{ info }, golems, golemName, usage] = [
    useSession(),
    useGolems(),
    useGolemName(),
    useUsage(Number(period)),
  ];
  const choices = (golems.data ?? []).map(({ id, name }) => [id, name] as const);
  const isChosen = (item: { golem?: string | null }) => golem === EVERYONE || payerOf(item) === golem;
  return (
    <Page title="Analytics" lead="What your golems ask, learn and spend. Days are in UTC.">
      <div className="row spread analytics-filters">
        <Segments label="Period" options={PERIODS} value={period} onChange={setPeriod} />
        {choices.length > 0 && (
          <Select
            label="Golem"
            options={[[EVERYONE, "All golems"], ...choices]}
            value={golem}
            onChange={setGolem}
          />
        )}
      </div>
      <Loaded query={usage}>
        {({ days, months, counts, fees }) => {
          const within = <T extends { day: string }>(items: T[], [first = ""]: string[]) =>
            items.filter((item) => item.day >= first);
          const [items, paid] = [within(counts.filter(isChosen), days), fees.filter(isChosen)];
          if (items.length === 0 && paid.length === 0) return <NoActivity />;
          const byDay = { fees: within(paid, days), spans: days };
          return (
            <div className="stack analytics" aria-busy={usage.isPlaceholderData}>
              <Headlines items={items} spent={sum(byDay.fees)} />
              {usesIndex(items) && <ActivityCharts items={items} days={days} />}
              <Gateway items={items} days={days} />
              {!usesIndex(items) && <NoActivity />}
              {(info.payments !== "free" || paid.length > 0) && (
                <Spending
                  byDay={byDay}
                  byMonth={{ fees: within(paid, months), spans: months }}
                  nameOf={(payer) => (payer === OWNER ? "You (the owner)" : golemName(payer))}
                />
              )}
            </div>
          );
        }}
      </Loaded>
    </Page>
  );
}

function NoActivity(): ReactNode {
  return (
    <Card>
      <Empty icon={ChartColumn} title="No searches or indexing in this period">
        <p>
          These charts fill once a golem uses the searchable index. It is opt-in, since Styx can read what is
          put there.
        </p>
        <Snippet text={FIRST_STEPS} what="the commands" />
      </Empty>
    </Card>
  );
}
