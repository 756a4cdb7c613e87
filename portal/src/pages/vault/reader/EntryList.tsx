// A list of any length. The entries stay in the worker, which is asked for the rows around those in view.

import { useVirtualizer } from "@tanstack/react-virtual";
import { SearchX } from "lucide-react";
import {
  memo,
  useCallback,
  useEffect,
  useId,
  useLayoutEffect,
  useRef,
  useState,
  type KeyboardEvent,
  type ReactNode,
} from "react";

import { formatCount, plural } from "../../../ui/format";
import { Empty } from "../../../ui/states";
import type { Opener } from "../opening/opener";
import type { Filter, Rows } from "../opening/shelf";
import type { Row } from "../opening/views";
import { useAnswer, type Question } from "./answer";
import { formatConfidence, KindBadge } from "./labels";

const ROW_REM = 5.5;
/** Rows are asked for in steps of this many, with a step to spare on each side. */
const STEP = 50;
/** Firefox lays out nothing taller than 17.8 million pixels. */
const MAX_HEIGHT_PX = 17_000_000;
const PAGE_ROWS = 5;

interface Props {
  opener: Opener;
  filter: Filter;
  /** How many entries there are with no filter. */
  all: number;
  onSelect: (id: string | null) => void;
  /** Called for a click or Enter, and not for a mere move. */
  onOpen: () => void;
}

export function EntryList({ opener, filter, all, onSelect, onOpen }: Props): ReactNode {
  const [list, name] = [useRef<HTMLDivElement>(null), useId()];
  const [height] = useState(() => ROW_REM * parseFloat(getComputedStyle(document.documentElement).fontSize));
  const [[step, setStep], [selected, select]] = [useState(0), useState(0)];
  const question: Question<Rows & { filter: Filter }> = useCallback(
    async (shelf) => ({
      ...(await shelf.rows(filter, Math.max(step - 1, 0) * STEP, (step + 2) * STEP)),
      filter,
    }),
    [filter, step],
  );
  const found = useAnswer(opener, question);
  const count = Math.min(found?.total ?? 0, Math.floor(MAX_HEIGHT_PX / height));
  const rowAt = (index: number) => found?.rows[index - found.from];
  const virtual = useVirtualizer({
    count,
    getScrollElement: () => list.current,
    estimateSize: () => height,
    overscan: 4,
    onChange: ({ range }) => setStep(Math.floor((range?.startIndex ?? 0) / STEP)),
  });

  const answered = found?.filter;
  useLayoutEffect(() => {
    list.current?.scrollTo(0, 0);
    select(0);
  }, [answered, list, select]);
  // A selected row that is scrolled far away is not at hand, and stays selected.
  const id = found?.total === 0 ? null : rowAt(selected)?.id;
  useEffect(() => {
    if (id !== undefined) onSelect(id);
  }, [id, onSelect]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter") onOpen();
    const by = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: PAGE_ROWS,
      PageUp: -PAGE_ROWS,
      End: count,
      Home: -count,
    }[event.key];
    if (!by) return;
    event.preventDefault();
    const next = Math.max(Math.min(selected + by, count - 1), 0);
    select(next);
    virtual.scrollToIndex(next);
  };

  const items = virtual.getVirtualItems();
  return (
    <div className="grimoire-side">
      <p className="small muted" role="status">
        {found && found.total < all && `${formatCount(found.total)} of `}
        {plural(all, "entry", "entries")}
        {found &&
          count < found.total &&
          `. The first ${formatCount(count)} are listed; search for the others.`}
      </p>
      {found?.total === 0 && (
        <Empty icon={SearchX} title="No entry matches">
          <p>An entry must have every word. Try fewer, or another kind.</p>
        </Empty>
      )}
      <div
        ref={list}
        className={found?.total === 0 ? "grimoire-list none" : "grimoire-list"}
        role="listbox"
        aria-label="Entries"
        aria-activedescendant={
          items.some(({ index }) => index === selected) ? `${name}-${selected}` : undefined
        }
        tabIndex={0}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: virtual.getTotalSize() }}>
          {items.map(({ index, start }) => (
            <div
              key={index}
              id={`${name}-${index}`}
              role="option"
              aria-selected={index === selected}
              aria-posinset={index + 1}
              aria-setsize={count}
              style={{ height, top: start }}
              onClick={() => {
                select(index);
                onOpen();
              }}
            >
              <RowBody row={rowAt(index)} />
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}

const RowBody = memo(function RowBody({ row }: { row: Row | undefined }): ReactNode {
  if (!row) return <span className="unseen">Loading</span>;
  return (
    <>
      <div className="about small muted">
        <KindBadge kind={row.kind} />
        <bdi>{row.domain}</bdi>
        <span className="figure">{formatConfidence(row.confidence)}</span>
      </div>
      <p dir="auto">{row.excerpt}</p>
    </>
  );
});
