// A list of any length. The entries stay in the worker, which is asked for the rows around those in view.

import { useVirtualizer } from "@tanstack/react-virtual";
import { SearchX } from "lucide-react";
import {
  useCallback,
  useEffect,
  useId,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type ReactNode,
} from "react";

import type { Browsing } from "../../../browsing/ranking";
import type { Mark, Rows } from "../../../opening/shelf";
import { formatCount, plural } from "../../../ui/format";
import { Empty } from "../../../ui/states";
import { useSession } from "../../../visit/context";
import { useAnswer, useOpened, type Question } from "../answer";
import { EntryRow } from "./EntryRow";

const ROW_REM = 6.75;
/** Rows are asked for in steps of this many, with a step to spare on each side. */
const STEP = 50;
/** Firefox lays out nothing taller than 17.8 million pixels. */
const MAX_HEIGHT_PX = 17_000_000;
const PAGE_ROWS = 4;

type Found = Rows & { browsing: Browsing };

interface Props {
  /** Memoised. Another one starts the list from its top, while new records leave it where it is. */
  browsing: Browsing;
  onSelect: (id: string | null) => void;
  /** Called for a click or Enter, and not for a mere move. */
  onOpen: () => void;
  onCounts?: (counts: Rows["counts"]) => void;
  /** Called for a key that is pressed by itself. */
  onKey?: (key: string) => void;
}

function markAt(found: Found | undefined, index: number): Mark | null {
  const row = found?.rows[index - found.from];
  return row ? { id: row.id, index } : null;
}

export function EntryList({ browsing, onSelect, onOpen, onCounts, onKey }: Props): ReactNode {
  const [list, name, session, { summary }] = [
    useRef<HTMLDivElement>(null),
    useId(),
    useSession(),
    useOpened(),
  ];
  const [height] = useState(() => ROW_REM * parseFloat(getComputedStyle(document.documentElement).fontSize));
  const [[step, setStep], [selected, select]] = [useState(0), useState(0)];
  // The time is held still between changes, so that the order does not shift under a scroll.
  const { now } = useMemo(() => ({ now: session.now(), browsing, summary }), [session, browsing, summary]);
  const shown = useRef<{ found?: Found; selected: Mark | null }>({ selected: null });
  const question: Question<Found> = useCallback(
    async (shelf) => {
      const [{ found, selected }, scrolled] = [shown.current, list.current?.scrollTop ?? 0];
      const isSame = found?.browsing === browsing;
      // A list that is at its top stays there, to show what is new.
      const top = isSame && scrolled > 0 ? markAt(found, Math.floor(scrolled / height)) : null;
      const [at, marks] = [isSame ? step : 0, { top, selected: isSame ? selected : null }];
      const rows = await shelf.rows({ ...browsing, now }, Math.max(at - 1, 0) * STEP, (at + 2) * STEP, marks);
      return { ...rows, browsing };
    },
    [browsing, now, step, height, list],
  );
  const [answer, [found, setFound]] = [useAnswer(question), useState<Found>()];
  if (answer && answer !== found) {
    setFound(answer);
    const moved = answer.browsing === found?.browsing ? selected + answer.moved.selected : 0;
    select(Math.max(Math.min(moved, answer.total - 1), 0));
  }
  const count = Math.min(found?.total ?? 0, Math.floor(MAX_HEIGHT_PX / height));
  const virtual = useVirtualizer({
    count,
    getScrollElement: () => list.current,
    estimateSize: () => height,
    overscan: 4,
    onChange: ({ range }) => setStep(Math.floor((range?.startIndex ?? 0) / STEP)),
  });

  useLayoutEffect(() => {
    const before = shown.current.found;
    if (!found || found === before) return;
    shown.current.found = found;
    if (found.browsing !== before?.browsing) list.current?.scrollTo(0, 0);
    else if (found.moved.top !== 0) list.current?.scrollBy(0, found.moved.top * height);
    if (JSON.stringify(found.counts) !== JSON.stringify(before?.counts)) onCounts?.(found.counts);
  }, [found, height, list, onCounts]);
  // A selected row that is scrolled far away is not at hand, and stays selected.
  const id = found?.total === 0 ? null : markAt(found, selected)?.id;
  useLayoutEffect(() => {
    const chosen = id === undefined ? shown.current.selected?.id : id;
    shown.current.selected = chosen ? { id: chosen, index: selected } : null;
  }, [id, selected]);
  useEffect(() => {
    if (id !== undefined) onSelect(id);
  }, [id, onSelect]);

  const choose = (index: number) => {
    if (index !== selected) shown.current.selected = null;
    select(index);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter") onOpen();
    if (!event.ctrlKey && !event.metaKey && !event.altKey) onKey?.(event.key);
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
    choose(next);
    virtual.scrollToIndex(next);
  };

  const items = virtual.getVirtualItems();
  return (
    <div className="grimoire-side">
      <p className="small muted" role="status">
        {found && found.total < summary.entries && `${formatCount(found.total)} of `}
        {plural(summary.entries, "entry", "entries")}
        {found &&
          count < found.total &&
          `. The first ${formatCount(count)} are listed; search for the others.`}
      </p>
      {found?.total === 0 && (
        <Empty icon={SearchX} title="No entry matches">
          <p>Try other words, or fewer filters.</p>
        </Empty>
      )}
      <div
        ref={list}
        className="grimoire-list"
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
                choose(index);
                onOpen();
              }}
            >
              <EntryRow row={found?.rows[index - found.from]} />
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}
