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
} from "chart.js";
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from "react";

import { formatUsdc } from "../styx/money";
import { formatCount } from "./format";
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

/** `null` is a gap. USDC is in millionths, and a share is from 0 to 1. */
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
}

interface Plot {
  axis: Axis;
  series: Series[];
  /** A share is drawn as a line, and the others as stacked bars. */
  unit: "count" | "share" | "usdc";
}

const COLOURS = 6;
const percent = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });

function textOf(value: Value | undefined, unit: Plot["unit"]): string {
  if (value == null) return "–";
  if (unit === "usdc") return formatUsdc(typeof value === "bigint" ? value : BigInt(Math.round(value)));
  return unit === "share" ? percent.format(value) : formatCount(Number(value));
}

function variableOf({ colour }: Series, place: number): string {
  return `--series-${colour ?? (place % COLOURS) + 1}`;
}

function configure(
  { axis, series, unit }: Plot,
  style: CSSStyleDeclaration,
): ChartConfiguration<"bar" | "line"> {
  const css = (name: string) => style.getPropertyValue(name).trim();
  const ticks = { color: css("--muted"), font: { family: css("--sans"), size: 11 } };
  const stacked = unit !== "share";
  const datasets = series.map((one, place) => ({
    label: one.name,
    data: one.values.map((value) => (value === null ? null : Number(value))),
    backgroundColor: css(variableOf(one, place)),
    borderColor: css(variableOf(one, place)),
    ...(stacked
      ? { borderRadius: 2, maxBarThickness: 44 }
      : { borderWidth: 2, pointRadius: 2, clip: false as const }),
  }));
  return {
    type: stacked ? "bar" : "line",
    data: { labels: axis.ticks ?? axis.labels, datasets },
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
          ticks: { ...ticks, maxRotation: 0, maxTicksLimit: 7, autoSkipPadding: 6 },
        },
        y: {
          stacked,
          min: 0,
          max: stacked ? undefined : 1,
          grid: { color: css("--line"), drawTicks: false },
          border: { display: false },
          ticks: {
            ...ticks,
            ...(stacked ? { precision: 0, maxTicksLimit: 6 } : { stepSize: 0.25 }),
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
          boxPadding: 4,
          callbacks: {
            title: ([item]) => item && axis.labels[item.dataIndex],
            label: ({ dataset, datasetIndex, dataIndex }) =>
              `${dataset.label ?? ""}: ${textOf(series[datasetIndex]?.values[dataIndex], unit)}`,
          },
        },
      },
    },
  };
}

function Canvas({ name, ...plot }: Plot & { name: string }): ReactNode {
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

function Figures({ name, axis, series, unit }: Plot & { name: string }): ReactNode {
  const [open, setOpen] = useState(false);
  const columns = series.map(({ name, values }) => ({
    heading: name,
    end: true,
    cell: (at: number) => <span className="figure">{textOf(values[at], unit)}</span>,
  }));
  return (
    <details className="chart-figures small" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>Show the figures</summary>
      {open && (
        <div tabIndex={0} role="group" aria-label={`Figures of ${name}`}>
          <Table
            caption={name}
            columns={[{ heading: axis.heading, cell: (at) => axis.labels[at] }, ...columns]}
            rows={[...axis.labels.keys()]}
          />
        </div>
      )}
    </details>
  );
}

interface Props extends Plot {
  title: string;
  note: string;
  /** Said in place of a chart that would have nothing in it. */
  blank: string;
}

/** A card with a chart, and the same figures as a table. */
export function Chart({ title, note, blank, ...plot }: Props): ReactNode {
  const { series, unit } = plot;
  const isBlank = !series.some(({ values }) =>
    values.some((value) => (unit === "share" ? value !== null : value)),
  );
  return (
    <Card title={title} actions={<span className="small muted">{note}</span>}>
      <div className="chart-plot">
        {isBlank ? <p className="muted">{blank}</p> : <Canvas name={title} {...plot} />}
      </div>
      {!isBlank && (
        <div className="stack tight">
          <ul className="chart-legend row small">
            {series.map((one, place) => (
              <li key={place}>
                <span style={{ background: `var(${variableOf(one, place)})` }} />
                {one.name}
              </li>
            ))}
          </ul>
          <Figures name={title} {...plot} />
        </div>
      )}
    </Card>
  );
}
