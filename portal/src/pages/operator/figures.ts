// The overview's metrics as text. A newer server may send groups and units that are not known here.

import { formatUsdc } from "styx-client/internal/money";

import { formatBytes, formatCount, formatShare, plural } from "../../ui/format";

export interface Metric {
  group: string;
  name: string;
  label: string;
  span: string;
  figure?: { unit: string; value: unknown } | null;
}

/** `null` for a figure that cannot be read. */
export function textOf({ figure }: Metric): string | null {
  if (!figure) return "–";
  const { unit, value } = figure;
  if (unit === "usdc" && typeof value === "string" && /^\d+$/.test(value)) return `${formatUsdc(value)} USDC`;
  if (typeof value !== "number") return null;
  switch (unit) {
    case "count":
    case "faults":
      return formatCount(value);
    case "bytes":
      return formatBytes(value);
    case "share":
      return formatShare(value);
    case "milliseconds_at_most":
      return `≤ ${formatCount(value)} ms`;
    case "milliseconds_over":
      return `> ${formatCount(value)} ms`;
    case "days":
      return value < 1
        ? plural(Math.round(value * 24 * 60), "minute")
        : plural(Number(value.toFixed(1)), "day");
    default:
      return `${formatCount(value)} ${unit.replaceAll("_", " ")}`;
  }
}

export function isFault({ figure }: Metric): boolean {
  return figure?.unit === "faults" && figure.value !== 0;
}

/** Those that can be read, by group, in the server's order. */
export function grouped(metrics: Metric[]): [string, Metric[]][] {
  const legible = metrics.filter((metric) => textOf(metric) !== null);
  const groups = new Set(legible.map(({ group }) => group));
  return [...groups].map((name) => [name, legible.filter(({ group }) => group === name)]);
}
