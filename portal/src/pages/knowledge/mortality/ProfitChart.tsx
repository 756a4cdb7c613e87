import type { ReactNode } from "react";

import type { Profit } from "../../../opening/past";
import { Chart } from "../../../ui/Chart";
import { formatPnl, formatTime, tickStyleOf } from "../../../ui/format";
import { useAnswer, type Question } from "../answer";

const question: Question<Profit[]> = (shelf) => shelf.profit();

export function ProfitChart(): ReactNode {
  const points = useAnswer(question);
  if (!points) return null;
  const [places, last] = [points.map(({ time }) => time), points.at(-1)];
  const style = tickStyleOf(places);
  return (
    <Chart
      title="Cumulative P&L"
      note={last ? `${formatPnl(last.sum)}, as its agent reported` : "As its agent reported"}
      blank="No episode of this life has a profit or a loss."
      unit="pnl"
      axis={{
        heading: "When",
        labels: places.map((time) => formatTime(time)),
        scale: { places, nameOf: (time) => formatTime(time, style) },
      }}
      series={[{ name: "This life's episodes", values: points.map(({ sum }) => sum) }]}
    />
  );
}
