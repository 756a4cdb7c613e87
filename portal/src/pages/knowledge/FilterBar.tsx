// The search box, which also takes `:` commands, and the controls that stand for those.

import { useEffect, useEffectEvent, useState, type ReactNode } from "react";

import { obey } from "../../browsing/commands";
import { BANDS, FEELINGS, STATUSES, UNFILTERED, type Filters } from "../../browsing/filters";
import { isShort, MAX_QUERY_CHARACTERS } from "../../browsing/relevance";
import { cut } from "../../records/lenient";
import { formatWord } from "../../ui/format";
import { Input, Select } from "../../ui/forms";
import { useOpened } from "./answer";

const DEBOUNCE_MS = 150;
const PERIODS: [string, string][] = [
  ["24h", "Last 24 hours"],
  ["7d", "Last 7 days"],
  ["30d", "Last 30 days"],
];

interface Props {
  placeholder: string;
  query: string;
  onQuery: (query: string) => void;
  filters: Filters;
  onFilters: (filters: Filters) => void;
  /** One more control, beside the search box. */
  children?: ReactNode;
}

function isCommand(text: string): boolean {
  return text.trimStart().startsWith(":");
}

export function FilterBar({ children, ...props }: Props): ReactNode {
  return (
    <div className="filter-bar" role="search">
      <div className="document-tools">
        <SearchBox {...props} />
        {children}
      </div>
      <Controls {...props} />
    </div>
  );
}

function SearchBox({ placeholder, query, onQuery, filters, onFilters }: Props): ReactNode {
  const [[text, setText], [refusal, refuse]] = [useState(query), useState<string | null>(null)];
  const search = useEffectEvent(onQuery);
  useEffect(() => {
    if (isCommand(text)) return;
    const timer = setTimeout(() => search(text), isShort(text) ? 0 : DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const submit = () => {
    if (!isCommand(text)) {
      onQuery(text);
      return;
    }
    try {
      onFilters(obey(filters, text));
      setText(query);
    } catch (error) {
      refuse((error as Error).message);
    }
  };
  return (
    <div className="stack tight">
      <Input
        label="Search"
        type="search"
        placeholder={placeholder}
        maxLength={2 * MAX_QUERY_CHARACTERS}
        value={text}
        aria-invalid={refusal !== null}
        onChange={(typed) => {
          setText(typed);
          refuse(null);
        }}
        onKeyDown={(event) => {
          if (event.key === "Enter" && !event.nativeEvent.isComposing) submit();
        }}
      />
      {isCommand(text) && (
        <p className={refusal ? "small loss" : "small muted"} role="status">
          {refusal ??
            "Enter runs it: :type, :conf, :since, :between, :emotion, :domain, :status, :filter or :clear."}
        </p>
      )}
    </div>
  );
}

function Controls({ filters, onFilters }: Props): ReactNode {
  const { domains } = useOpened().summary;
  const control = (
    label: string,
    value: string | null,
    offered: [string, string][],
    set: (to: string) => Filters,
  ) => {
    // A command can set what no option names.
    const other =
      value === null || offered.some(([option]) => option === value) ? [] : [[value, value] as const];
    const options = [["", "Any"] as const, ...offered, ...other];
    return (
      <Select label={label} options={options} value={value ?? ""} onChange={(to) => onFilters(set(to))} />
    );
  };
  const named = (words: readonly string[]) =>
    words.map((word): [string, string] => [word, formatWord(cut(word, 60))]);
  const by = (command: string) => (to: string) => obey(filters, `:${command} ${to || "any"}`);
  const period = (to: string) => (to === filters.period?.words ? filters : by("since")(to));
  return (
    <div className="filter-controls">
      {control("Confidence", filters.band, named(BANDS), by("conf"))}
      {control("Time", filters.period?.words ?? null, PERIODS, period)}
      {control("Emotion", filters.emotion, named(FEELINGS), by("emotion"))}
      {control("Domain", filters.domain, named(domains), (to) => ({ ...filters, domain: to || null }))}
      {control("Status", filters.status, named(STATUSES), by("status"))}
      <button
        type="button"
        aria-disabled={JSON.stringify(filters) === JSON.stringify(UNFILTERED)}
        onClick={() => onFilters(UNFILTERED)}
      >
        Clear filters
      </button>
    </div>
  );
}
