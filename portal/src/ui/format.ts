// Numbers and times as text.

export const DAY_MS = 86_400_000;

const numbers = new Intl.NumberFormat("en");
const percent = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });
const dollars = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "USD",
  signDisplay: "exceptZero",
});
const TIMES = {
  time: new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" }),
  date: new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" }),
  day: new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" }),
  hour: new Intl.DateTimeFormat("en-GB", {
    day: "numeric",
    month: "short",
    hour: "2-digit",
    minute: "2-digit",
  }),
  clock: new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" }),
};
const relative = new Intl.RelativeTimeFormat("en");

export function formatCount(count: number): string {
  return numbers.format(count);
}

/** Such as "1 entry" or "1,200 entries". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

export function formatShare(share: number): string {
  // A rare failure must not read as none.
  return share > 0 && share < 0.0005 ? "< 0.1%" : percent.format(share);
}

/** A gain or a loss in US dollars, such as "+$47.20". */
export function formatPnl(pnl: number): string {
  return dollars.format(pnl).replace("-", "−");
}

export function formatBytes(bytes: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const step = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** step).toFixed(1))} ${units[step] ?? ""}`;
}

/** In the browser's time zone. Text that is no time is given back. */
export function formatTime(time: string | number, style: keyof typeof TIMES = "time"): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? String(time) : TIMES[style].format(date);
}

/** How to name the times along an axis: by the day if they span over three, by the clock if under half of one. */
export function tickStyleOf(times: number[]): "day" | "hour" | "clock" {
  const span = Math.max(...times) - Math.min(...times);
  return span > 3 * DAY_MS ? "day" : span < DAY_MS / 2 ? "clock" : "hour";
}

/** Such as "3 hours ago" or "in 6 days". */
export function formatRelative(time: string, now: number): string {
  const minutes = (Date.parse(time) - now) / 60_000;
  if (Number.isNaN(minutes)) return time;
  if (Math.abs(minutes) < 1) return "just now";
  if (Math.abs(minutes) < 60) return relative.format(Math.trunc(minutes), "minute");
  if (Math.abs(minutes) < 48 * 60) return relative.format(Math.round(minutes / 60), "hour");
  return relative.format(Math.round(minutes / 60 / 24), "day");
}

/** `vault_write` as "Vault write". */
export function formatWord(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1).replaceAll("_", " ");
}

/** An address or a hash, by its ends. */
export function shorten(hex: string): string {
  return hex.length > 14 ? `${hex.slice(0, 6)}…${hex.slice(-4)}` : hex;
}
