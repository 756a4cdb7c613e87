import { memo, type ReactNode } from "react";

import type { Row } from "../../../opening/views";
import { formatCount, formatShare, formatTime, plural } from "../../../ui/format";
import { FeelingTag, Pnl, Standing } from "../labels";

/** `row` is undefined until the worker has given it. */
export const EntryRow = memo(function EntryRow({ row }: { row: Row | undefined }): ReactNode {
  if (!row) return <span className="unseen">Loading</span>;
  const { feeling, tally, pnl } = row;
  return (
    <>
      <div className="about small muted">
        <Standing row={row} />
        <bdi>{row.domain}</bdi>
        <span className="figure">{formatShare(row.confidence)}</span>
      </div>
      <p dir="auto">{row.excerpt}</p>
      <div className="about small muted">
        <bdi>
          {formatTime(row.time)}
          {tally.confirmed + tally.contradicted > 0 &&
            ` · ${formatCount(tally.confirmed)} for, ${formatCount(tally.contradicted)} against`}
          {tally.uses > 0 && ` · ${plural(tally.uses, "use")}`}
        </bdi>
        {feeling && <FeelingTag feeling={feeling} />}
        {pnl !== null && <Pnl pnl={pnl} />}
      </div>
    </>
  );
});
