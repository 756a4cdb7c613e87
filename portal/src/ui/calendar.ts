// UTC days, such as `2026-03-09`, and months, such as `2026-03`: what the server sums by.

import type { Axis } from "./Chart";
import { DAY_MS } from "./format";

function utc(options: Intl.DateTimeFormatOptions): (time: string) => string {
  const format = new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
  return (time) => format.format(new Date(time));
}

export const formatMonth = utc({ month: "long", year: "numeric" });
export const formatUtcTime = utc({ dateStyle: "medium", timeStyle: "short" });
const formatDay = utc({ dateStyle: "medium" });
const dayTick = utc({ day: "numeric", month: "short" });
const monthTick = utc({ month: "short" });

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function monthOf(time: number): string {
  return dayOf(time).slice(0, 7);
}

/** The instant at which a day or a month begins. */
export function startOf(dayOrMonth: string): string {
  return new Date(dayOrMonth).toISOString();
}

export function addMonths(month: string, count: number): string {
  const first = new Date(month);
  return monthOf(first.setUTCMonth(first.getUTCMonth() + count));
}

/** Oldest first, ending with today. */
export function lastDays(count: number, now: number): string[] {
  return Array.from({ length: count }, (_, at) => dayOf(now - (count - 1 - at) * DAY_MS));
}

/** Oldest first, ending with this one. */
export function lastMonths(count: number, now: number): string[] {
  return Array.from({ length: count }, (_, at) => addMonths(monthOf(now), at + 1 - count));
}

export function dayAxis(days: string[]): Axis {
  return { heading: "Day", labels: days.map(formatDay), ticks: days.map(dayTick) };
}

export function monthAxis(months: string[]): Axis {
  return { heading: "Month", labels: months.map(formatMonth), ticks: months.map(monthTick) };
}
