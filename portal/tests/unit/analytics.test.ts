import { expect, test } from "vitest";

import { daily, dailyHitRate, latencyAt } from "../../src/pages/shared/counts";
import { leaders, payerOf, seriesOf } from "../../src/pages/shared/fees";
import { addMonths, lastDays, lastMonths } from "../../src/ui/calendar";
import { formatShare } from "../../src/ui/format";

test("days and months cross leap days and new years", () => {
  expect(lastDays(3, Date.parse("2028-03-01T00:00:00Z"))).toEqual(["2028-02-28", "2028-02-29", "2028-03-01"]);
  expect(lastMonths(4, Date.parse("2027-03-31T23:59:59Z"))).toEqual([
    "2026-12",
    "2027-01",
    "2027-02",
    "2027-03",
  ]);
  expect(addMonths("2026-12", 1)).toBe("2027-01");
});

test("a missing day counts zero, and has no rate", () => {
  const days = ["2026-03-01", "2026-03-02", "2026-03-03"];
  const items: any[] = [
    { day: days[0], counts: { queries: 1, cache_hits: 1 } },
    { day: days[0], counts: { queries: 3 } },
    { day: days[2], counts: { queries: 2 } },
  ];
  expect(daily(items, days, "queries")).toEqual([4, 0, 2]);
  expect(dailyHitRate(items, days)).toEqual([0.25, null, 0]);
});

test("a percentile is the bound of its bucket", () => {
  const at = (counts: Record<string, number>) => latencyAt([{ day: "", counts }], 95);
  expect(at({ latency_under_5ms: 95, latency_over: 5 })).toBe("< 5 ms");
  expect(at({ latency_under_5ms: 94, latency_over: 6 })).toBe("> 1 s");
  expect(at({})).toBeNull();
});

test("a tiny share is not shown as none", () => {
  expect([0, 0.0001, 1 / 3].map(formatShare)).toEqual(["0%", "< 0.1%", "33.3%"]);
});

const fees = [..."abcdefg"].map((golem, at) => ({
  day: `2026-03-0${at + 1}`,
  golem,
  kind: "query",
  amount: `${at + 1}`,
}));

test("the five largest spenders are named, and the rest are summed", () => {
  const series = seriesOf(fees, ["2026-02", "2026-03"], {
    keyOf: payerOf,
    nameOf: String,
    colours: leaders(fees, payerOf),
  });
  expect(series.map(({ name, values }) => `${name} ${values}`)).toEqual([
    "g 0,7",
    "f 0,6",
    "e 0,5",
    "d 0,4",
    "c 0,3",
    "Others 0,3",
  ]);
});

test("a golem keeps its colour from one chart to the next, and shares it with none", () => {
  const colours = leaders(fees.slice(0, 5), payerOf, leaders(fees, payerOf));
  expect(Object.fromEntries(colours)).toEqual({ e: 3, d: 4, c: 5, b: 1, a: 2 });
});
