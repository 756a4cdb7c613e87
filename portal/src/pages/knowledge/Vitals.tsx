import type { ReactNode } from "react";

import { lagOf } from "../../browsing/lag";
import type { Snapshot } from "../../records/life";
import { formatCount, plural } from "../../ui/format";
import { Badge } from "../../ui/states";
import type { Golem } from "../../visit/context";
import { StateBadge, stateOf } from "../shared/golems";
import { PhaseBadge } from "./labels";
import { pendingOf } from "./self/SelfMemory";

/** How a golem stands, in one line. */
export function Vitals({
  golem,
  snapshot,
}: {
  golem: Golem;
  snapshot: Snapshot | null | undefined;
}): ReactNode {
  const living = stateOf(golem) === "alive" ? snapshot : null;
  const [lag, pending] = [lagOf(living?.chain ?? null), pendingOf(living).length];
  return (
    <>
      <StateBadge golem={golem} />
      {living?.mortality && <PhaseBadge phase={living.mortality.phase} />}
      {pending > 0 && <Badge tone="warn">{plural(pending, "patch", "patches")} to review</Badge>}
      {lag && <span className={`lag small ${lag.light}`}>{lag.words}</span>}
      {snapshot && <span className="small muted">Tick {formatCount(snapshot.tick)}</span>}
    </>
  );
}
