// Links from anywhere to entries. They are buttons, so that no id is in the page's URL.

import { createContext, use, useState, type ReactNode } from "react";

import { MAX_LISTED, type Row } from "../../opening/views";
import { formatCount, shorten } from "../../ui/format";
import { KindBadge } from "../shared/KindBadge";
import { useRows } from "./answer";
import { Pnl } from "./labels";

/** A longer list starts with these. */
const FIRST = 5;

export const FollowContext = createContext<((id: string) => void) | null>(null);

export function EntryLink({ id, children }: { id: string; children: ReactNode }): ReactNode {
  const follow = use(FollowContext);
  return (
    <button type="button" className="link" dir="auto" onClick={() => follow?.(id)}>
      <span>{children}</span>
    </button>
  );
}

/** An entry by its first words, from what `useRows` gives. */
export function Mention({ id, rows }: { id: string; rows: Map<string, Row> | undefined }): ReactNode {
  const row = rows?.get(id);
  if (row) return <EntryLink id={id}>{row.excerpt || shorten(id)}</EntryLink>;
  return <span className="muted">{rows ? `Entry ${shorten(id)}, which is forgotten or not here` : "…"}</span>;
}

/** `total` is for `ids` that are only some of them. */
export function EntryLinks({ ids, total = ids.length }: { ids: string[]; total?: number }): ReactNode {
  const [most, setMost] = useState(FIRST);
  const shown = ids.slice(0, most);
  const [rows, more] = [useRows(shown), total - shown.length];
  return (
    <ul className="entry-links">
      {shown.map((id, at) => {
        const row = rows?.get(id);
        return (
          <li key={at}>
            {row && <KindBadge kind={row.kind} />}
            <Mention id={id} rows={rows} />
            {row?.pnl != null && <Pnl pnl={row.pnl} />}
          </li>
        );
      })}
      {more > 0 && (
        <li>
          {most === FIRST ? (
            <button type="button" className="small" onClick={() => setMost(MAX_LISTED)}>
              Show {formatCount(Math.min(total, MAX_LISTED) - most)} more
            </button>
          ) : (
            <span className="muted">And {formatCount(more)} more</span>
          )}
        </li>
      )}
    </ul>
  );
}

/** The same, fetched and shown only once it is unfolded. */
export function FoldedLinks({ summary, ids }: { summary: string; ids: string[] }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className="folded" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && <EntryLinks ids={ids} />}
    </details>
  );
}
