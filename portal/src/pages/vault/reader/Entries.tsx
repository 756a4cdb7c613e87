// A Grimoire's entries: searching, listing, and one in full.

import { MousePointerClick } from "lucide-react";
import { useEffect, useMemo, useRef, useState, type ReactNode } from "react";

import { formatCount, formatWord } from "../../../ui/format";
import { Input, Select } from "../../../ui/forms";
import { Empty } from "../../../ui/states";
import type { Opener } from "../opening/opener";
import type { Filter } from "../opening/shelf";
import type { Summary } from "../opening/views";
import { EntryDetail } from "./EntryDetail";
import { EntryList } from "./EntryList";

const ORDERS: [Filter["order"], string][] = [
  ["newest", "Newest first"],
  ["oldest", "Oldest first"],
];

export function Entries({ opener, summary }: { opener: Opener; summary: Summary }): ReactNode {
  const [filter, setFilter] = useState<Filter>({ query: "", kind: "", order: "newest" });
  const [[shown, show], pane] = [useState<string | null>(null), useRef<HTMLElement>(null)];
  const kinds = useMemo(
    () =>
      [...summary.kinds]
        .sort()
        .map(([kind, count]) => [kind, `${formatWord(kind)} (${formatCount(count)})`] as const),
    [summary],
  );
  useEffect(() => {
    pane.current?.scrollTo(0, 0);
  }, [pane, shown]);
  return (
    <div className="stack">
      <div className="grimoire-tools" role="search">
        <Input
          label="Search"
          type="search"
          placeholder="Words in the text, domain or tags"
          maxLength={500}
          value={filter.query}
          onChange={(query) => setFilter({ ...filter, query })}
        />
        <Select<Filter["kind"]>
          label="Kind"
          options={[["", "All kinds"], ...kinds]}
          value={filter.kind}
          onChange={(kind) => setFilter({ ...filter, kind })}
        />
        <Select
          label="Order"
          options={ORDERS}
          value={filter.order}
          onChange={(order) => setFilter({ ...filter, order })}
        />
      </div>
      <div className="grimoire">
        <EntryList
          opener={opener}
          filter={filter}
          all={summary.entries}
          onSelect={show}
          // On a phone the pane is below the list.
          onOpen={() => pane.current?.scrollIntoView({ block: "nearest" })}
        />
        <section ref={pane} className="grimoire-pane" aria-label="Selected entry" tabIndex={0}>
          {shown ? (
            <EntryDetail opener={opener} id={shown} />
          ) : (
            <Empty icon={MousePointerClick} title="No entry is selected" />
          )}
        </section>
      </div>
    </div>
  );
}
