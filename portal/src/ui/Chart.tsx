import "./chart.css";

import {
  BarController,
  BarElement,
  CategoryScale,
  Chart as Drawing,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
  type ChartConfiguration,
  type Scale,
} from "chart.js";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";
import { formatUsdc } from "styx-client/internal/money";

import { formatCount, formatPnl, formatShare } from "./format";
import { Card } from "./layout";
import { Table } from "./Table";
import { useTheme } from "./theme";

Drawing.register(
  BarController,
  BarElement,
  CategoryScale,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
);

/** `null` is a gap. USDC is in millionths, a share is from 0 to 1, a level from -1 to 1, and P&L in dollars. */
type Value = number | bigint | null;

export interface Series {
  name: string;
  values: Value[];
  /** The N of `--series-N`. By default it goes by its place. */
  colour?: number;
}

export interface Axis {
  heading: string;
  labels: string[];
  /** Shorter labels, for under the chart. */
  ticks?: string[];
  /** For points that are not evenly spaced: where each stands, and what a place is called. Each holds until the next. */
  scale?: { places: number[]; nameOf: (place: number) => string };
  /** What there is to say of some of the points. Those are marked. */
  remarks?: (string | null)[];
}

interface Data {
  axis: Axis;
  series: Series[];
  /** Counts and USDC are drawn as stacked bars, and the others as lines. */
  unit: "count" | "usdc" | "share" | "level" | "pnl";
}

const RANGES = {
  count: { min: 0 },
  usdc: { min: 0 },
  share: { min: 0, max: 1 },
  level: { suggestedMin: -0.1, suggestedMax: 0.1 },
  pnl: { beginAtZero: true },
};

const COLOURS = 6;

function isStacked(unit: Data["unit"]): boolean {
  return unit === "count" || unit === "usdc";
}

function textOf(value: Value | undefined, unit: Data["unit"]): string {
  if (value == null) return "–";
  if (unit === "usdc") return formatUsdc(typeof value === "bigint" ? value : BigInt(Math.round(value)));
  if (unit === "level") return Number(value).toFixed(2);
  if (unit === "pnl") return formatPnl(Number(value));
  return unit === "share" ? formatShare(Number(value)) : formatCount(Number(value));
}

function variableOf({ colour }: Series, place: number): string {
  return `--series-${colour ?? (place % COLOURS) + 1}`;
}

/** An axis ends at its last point, whose label would run into one that is just short of it. */
function spaceLastTick({ ticks }: Scale): void {
  const [first, second, last] = ticks.slice(-3).map(({ value }) => value);
  if (first === undefined || second === undefined || last === undefined) return;
  if (last - second < 0.8 * (second - first)) ticks.splice(-2, 1);
}

function configure(
  { axis, series, unit }: Data,
  style: CSSStyleDeclaration,
): ChartConfiguration<"bar" | "line"> {
  const css = (name: string) => style.getPropertyValue(name).trim();
  const ticks = { color: css("--muted"), font: { family: css("--sans"), size: 11 } };
  const [stacked, { scale, remarks }] = [isStacked(unit), axis];
  const pointRadius =
    remarks?.map((remark) => (remark ? 3.5 : 0)) ?? (scale && scale.places.length > 1 ? 0 : 2);
  const datasets = series.map((one, place) => ({
    label: one.name,
    data: one.values.map((value) => (value === null ? null : Number(value))),
    backgroundColor: css(variableOf(one, place)),
    borderColor: css(variableOf(one, place)),
    ...(stacked
      ? { borderRadius: 2, maxBarThickness: 44 }
      : { borderWidth: 2, pointRadius, stepped: Boolean(scale), clip: false as const }),
  }));
  return {
    type: stacked ? "bar" : "line",
    data: { labels: scale?.places ?? axis.ticks ?? axis.labels, datasets },
    options: {
      maintainAspectRatio: false,
      // Chart.js puts off a resize that comes during an animation, and can lose it.
      animation: false,
      interaction: { mode: "index", intersect: false },
      scales: {
        x: {
          stacked,
          grid: { display: false },
          border: { color: css("--line") },
          ...(scale && { type: "linear", bounds: "data", afterBuildTicks: spaceLastTick }),
          ticks: {
            ...ticks,
            maxRotation: 0,
            maxTicksLimit: 7,
            autoSkipPadding: 6,
            ...(scale && { precision: 0, callback: (place) => scale.nameOf(Number(place)) }),
          },
        },
        y: {
          stacked,
          ...RANGES[unit],
          grid: { color: css("--line"), drawTicks: false },
          border: { display: false },
          ticks: {
            ...ticks,
            ...(unit === "share" ? { stepSize: 0.25 } : { precision: stacked ? 0 : 2, maxTicksLimit: 6 }),
            padding: 8,
            callback: (value) => textOf(Number(value), unit),
          },
        },
      },
      plugins: {
        tooltip: {
          backgroundColor: css("--text"),
          titleColor: css("--page"),
          bodyColor: css("--page"),
          footerColor: css("--page"),
          footerFont: { weight: "normal" },
          boxPadding: 4,
          callbacks: {
            title: ([item]) => item && axis.labels[item.dataIndex],
            footer: ([item]) => (item && remarks?.[item.dataIndex]) ?? "",
            label: ({ dataset, datasetIndex, dataIndex }) =>
              `${dataset.label ?? ""}: ${textOf(series[datasetIndex]?.values[dataIndex], unit)}`,
          },
        },
      },
    },
  };
}

function Canvas({ name, ...plot }: Data & { name: string }): ReactNode {
  const [canvas, theme] = [useRef<HTMLCanvasElement>(null), useTheme()];
  const draw = useEffectEvent(
    (on: HTMLCanvasElement) => new Drawing(on, configure(plot, getComputedStyle(on))),
  );
  // Callers build their series anew at each render, and only a real change should draw again.
  const content = JSON.stringify(plot, (_, value: unknown) =>
    typeof value === "bigint" ? `${value}` : value,
  );
  useEffect(() => {
    const drawing = canvas.current && draw(canvas.current);
    return () => drawing?.destroy();
  }, [canvas, content, theme]);
  return <canvas ref={canvas} role="img" aria-label={`${name}: a chart, whose figures follow`} />;
}

function Figures({ name, axis, series, unit }: Data & { name: string }): ReactNode {
  const [open, setOpen] = useState(false);
  const columns = series.map(({ name, values }) => ({
    heading: name,
    end: true,
    cell: (at: number) => <span className="figure">{textOf(values[at], unit)}</span>,
  }));
  const remarks = axis.remarks ? [{ heading: "Note", cell: (at: number) => axis.remarks?.[at] }] : [];
  return (
    <details className="chart-figures small" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Show the figures</summary>
      {open && (
        <div tabIndex={0} role="group" aria-label={`Figures of ${name}`}>
          <Table
            caption={name}
            columns={[{ heading: axis.heading, cell: (at) => axis.labels[at] }, ...columns, ...remarks]}
            rows={[...axis.labels.keys()]}
          />
        </div>
      )}
    </details>
  );
}

/** A chart, and the same figures as a table. */
export function Plot({ name, ...plot }: Data & { name: string }): ReactNode {
  return (
    <>
      <div className="chart-plot">
        <Canvas name={name} {...plot} />
      </div>
      <div className="stack tight">
        <ul className="chart-legend row small">
          {plot.series.map((one, place) => (
            <li key={place}>
              <span style={{ background: `var(${variableOf(one, place)})` }} />
              {one.name}
            </li>
          ))}
        </ul>
        <Figures name={name} {...plot} />
      </div>
    </>
  );
}

interface Props extends Data {
  title: string;
  note: string;
  /** Said in place of a chart that would have nothing in it. */
  blank: string;
}

/** A card with a plot. */
export function Chart({ title, note, blank, ...plot }: Props): ReactNode {
  const { series, unit } = plot;
  const isBlank = !series.some(({ values }) =>
    values.some((value) => (isStacked(unit) ? value : value !== null)),
  );
  return (
    <Card title={title} actions={<span className="small muted">{note}</span>}>
      {isBlank ? (
        <div className="chart-plot">
          <p className="muted">{blank}</p>
        </div>
      ) : (
        <Plot name={title} {...plot} />
      )}
    </Card>
  );
}
