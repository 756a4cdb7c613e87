import type { ComponentProps, ReactNode } from "react";

import { Card } from "../../../ui/layout";
import { WithState } from "../WithState";
import { Clocks } from "./Clocks";
import { Generations } from "./Generations";
import { ProfitChart } from "./ProfitChart";
import { TestamentView } from "./TestamentView";
import { Upkeep } from "./Upkeep";

export function Mortality({ golem, known }: ComponentProps<typeof Upkeep>): ReactNode {
  return (
    <>
      <WithState>{(snapshot) => <Clocks snapshot={snapshot} />}</WithState>
      <div className="halves even">
        <Generations />
        <Upkeep golem={golem} known={known} />
      </div>
      <ProfitChart />
      {known.summary.testaments.length > 0 && (
        <Card title="Testaments">
          <TestamentView />
        </Card>
      )}
    </>
  );
}
