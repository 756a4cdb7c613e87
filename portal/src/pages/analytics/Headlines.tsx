import type { ReactNode } from "react";

import { formatCount, formatShare } from "../../ui/format";
import { Stat, Stats } from "../../ui/layout";
import { Money } from "../../ui/values";
import { latencyAt, total, type Counted } from "../shared/counts";

export function Headlines({ items, spent }: { items: Counted[]; spent: bigint }): ReactNode {
  const count = (counter: string) => formatCount(total(items, counter));
  const queries = total(items, "queries");
  return (
    <div className="headlines">
      <Stats>
        <Stat label="Queries">{count("queries")}</Stat>
        <Stat label="Cache hit rate">
          {queries ? formatShare(total(items, "cache_hits") / queries) : "–"}
        </Stat>
        <Stat label="95% of queries take">{latencyAt(items, 95) ?? "–"}</Stat>
        <Stat label="Spent">
          <Money amount={spent} />
        </Stat>
        <Stat label="Entries indexed">{count("indexed")}</Stat>
        <Stat label="Expired">{count("expired")}</Stat>
        <Stat label="Validated">{count("validated")}</Stat>
        <Stat label="Contradicted">{count("contradicted")}</Stat>
      </Stats>
    </div>
  );
}
