// A Grimoire's entries: searching, filtering and sorting them.

import { useMemo, useState, type ReactNode } from "react";

import { CATEGORIES, type Category } from "../../../browsing/catalogue";
import { nextCategory, UNFILTERED } from "../../../browsing/filters";
import type { Ranking, Sort } from "../../../browsing/ranking";
import { formatCount, formatWord } from "../../../ui/format";
import { Select } from "../../../ui/forms";
import { FilterBar } from "../FilterBar";
import { Results } from "./Results";

const SORTS: [Sort, string][] = [
  ["score", "Best first"],
  ["confidence", "Confidence"],
  ["recency", "Recency"],
  ["pnl", "P&L"],
  ["activations", "Activations"],
];

export function Entries(): ReactNode {
  const [[query, setQuery], [filters, setFilters]] = [useState(""), useState(UNFILTERED)];
  const [[sort, setSort], [counts, setCounts]] = [useState<Sort>("score"), useState<Ranking["counts"]>()];
  const browsing = useMemo(() => ({ query, filters, sort }), [query, filters, sort]);
  const { categories } = filters;
  const tab = (name: string, among: readonly Category[], chosen: boolean, only: Category[]) => (
    <button
      key={name}
      type="button"
      aria-pressed={chosen}
      onClick={() => setFilters({ ...filters, categories: only })}
    >
      {name}{" "}
      <span className="unit figure">
        {counts && formatCount(among.reduce((sum, category) => sum + counts[category], 0))}
      </span>
    </button>
  );
  const onKey = (key: string) => {
    const named = SORTS.find(([one]) => one !== "score" && one[0] === key)?.[0];
    if (named) setSort(named === sort ? "score" : named);
    if (key === "ArrowRight") setFilters(nextCategory(filters));
  };
  return (
    <div className="stack">
      <FilterBar
        placeholder="Words, an id, or a command such as :conf high"
        query={query}
        onQuery={setQuery}
        filters={filters}
        onFilters={setFilters}
      >
        <Select label="Sort by" options={SORTS} value={sort} onChange={setSort} />
      </FilterBar>
      <div className="segments" role="group" aria-label="Category">
        {tab("All", CATEGORIES, categories.length === 0, [])}
        {CATEGORIES.map((one) => tab(formatWord(one), [one], categories.includes(one), [one]))}
      </div>
      <Results browsing={browsing} onCounts={setCounts} onKey={onKey} />
    </div>
  );
}
