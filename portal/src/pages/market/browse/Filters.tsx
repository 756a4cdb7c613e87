import { Search, SlidersHorizontal, X } from "lucide-react";
import { useId, useState, type ReactNode } from "react";
import { useLocation } from "wouter";

import { shorten } from "../../../ui/format";
import { Input, optionsOf, PRIVATE, Select } from "../../../ui/forms";
import { TIERS } from "../../shared/tiers";
import { DELIVERIES, KINDS } from "../names";
import { browsePath, ORDERS, type Filter } from "./filter";

/** A choice applies at once, and what is typed when it is submitted. */
export function Filters({ filter }: { filter: Filter }): ReactNode {
  const [[, navigate], [draft, setDraft], panel] = [useLocation(), useState(filter), useId()];
  const [applied, setApplied] = useState(browsePath(filter));
  if (applied !== browsePath(filter)) {
    setApplied(browsePath(filter));
    setDraft(filter);
  }
  const count = (["kind", "domain", "min", "max", "delivery", "tier"] as const).filter(
    (name) => filter[name],
  ).length;
  const [isOpen, setOpen] = useState(count > 0);
  const type = (name: keyof Filter) => ({
    value: draft[name],
    onChange: (text: string) => setDraft({ ...draft, [name]: text }),
  });
  const apply = (change: Partial<Filter> = {}) =>
    navigate(browsePath({ ...draft, ...change }), { replace: true });
  return (
    <form
      className="stack"
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        apply();
      }}
    >
      <div className="market-search">
        <input
          {...PRIVATE}
          type="search"
          aria-label="Search listings"
          placeholder="Keywords or a question"
          value={draft.q}
          onChange={(event) => setDraft({ ...draft, q: event.target.value })}
        />
        <button type="submit">
          <Search aria-hidden /> Search
        </button>
        <select
          aria-label="Sort by"
          value={draft.sort}
          onChange={(event) => apply({ sort: event.target.value as Filter["sort"] })}
        >
          <option value="">{filter.q ? "Best match" : "Newest"}</option>
          {optionsOf(ORDERS)
            .filter(([order]) => order !== "newest" || filter.q)
            .map(([order, name]) => (
              <option key={order} value={order}>
                {name}
              </option>
            ))}
        </select>
        <button type="button" aria-expanded={isOpen} aria-controls={panel} onClick={() => setOpen(!isOpen)}>
          <SlidersHorizontal aria-hidden /> Filters{count > 0 && ` (${count})`}
        </button>
      </div>
      <div id={panel} className="market-fields" hidden={!isOpen}>
        <Select<Filter["kind"]>
          label="Kind"
          options={[["", "Any"], ...optionsOf(KINDS)]}
          value={draft.kind}
          onChange={(kind) => apply({ kind })}
        />
        <Input label="Domain" {...type("domain")} />
        <Input label="Price from" placeholder="USDC" inputMode="decimal" {...type("min")} />
        <Input label="Price up to" placeholder="USDC" inputMode="decimal" {...type("max")} />
        <Select<Filter["delivery"]>
          label="Delivery"
          options={[["", "Any"], ...optionsOf(DELIVERIES)]}
          value={draft.delivery}
          onChange={(delivery) => apply({ delivery })}
        />
        <Select<Filter["tier"]>
          label="Seller, at least"
          options={[["", "Any"], ...optionsOf(TIERS).slice(1)]}
          value={draft.tier}
          onChange={(tier) => apply({ tier })}
        />
      </div>
      {(filter.tag || filter.seller) && (
        <div className="row">
          {filter.tag && <Chip onRemove={() => apply({ tag: "" })}>{`Tagged ${filter.tag}`}</Chip>}
          {filter.seller && (
            <Chip onRemove={() => apply({ seller: "" })}>{`Sold by ${shorten(filter.seller)}`}</Chip>
          )}
        </div>
      )}
    </form>
  );
}

function Chip({ onRemove, children }: { onRemove: () => void; children: string }): ReactNode {
  return (
    <button type="button" className="small" aria-label={`Remove the filter: ${children}`} onClick={onRemove}>
      {children} <X aria-hidden />
    </button>
  );
}
