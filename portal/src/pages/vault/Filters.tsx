// The list's filters, which live in the route so that they can be linked to.

import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { OBJECT_TYPES } from "styx-client/internal/sealed/header";
import { useLocation, useSearch } from "wouter";

import { typeName } from "../../opening/names";
import { shorten } from "../../ui/format";
import { Input, Select } from "../../ui/forms";
import { useGolems } from "../../visit/context";

/** Each is empty if it is not set. The days are the browser's own, and both are included. */
export interface Filter {
  golem: string;
  type: Api["ObjectType"] | "";
  from: string;
  to: string;
}

function day(text: string | null): string {
  return text && /^[12]\d{3}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) ? text : "";
}

function midnight(day: string, daysLater: number): string | undefined {
  if (!day) return undefined;
  const date = new Date(`${day}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return date.toISOString();
}

export function useFilter(): Filter {
  const query = new URLSearchParams(useSearch());
  return {
    golem: /^0x[0-9a-f]{40}$/.exec(query.get("golem")?.toLowerCase() ?? "")?.[0] ?? "",
    type: OBJECT_TYPES.find((type) => type === query.get("type")) ?? "",
    from: day(query.get("from")),
    to: day(query.get("to")),
  };
}

export function queryOf({ golem, type, from, to }: Filter): {
  golem?: string;
  type?: Api["ObjectType"];
  since?: string;
  until?: string;
} {
  return {
    golem: golem || undefined,
    type: type || undefined,
    since: midnight(from, 0),
    until: midnight(to, 1),
  };
}

export function Filters({ filter }: { filter: Filter }): ReactNode {
  const [[, navigate], golems] = [useLocation(), useGolems().data ?? []];
  const set = (change: Partial<Filter>) => {
    const query = new URLSearchParams(Object.entries({ ...filter, ...change }).filter(([, value]) => value));
    navigate(query.size > 0 ? `/vault?${query.toString()}` : "/vault", { replace: true });
  };
  const names = new Map([["", "All golems"], ...golems.map(({ id, name }) => [id, name] as const)]);
  if (!names.has(filter.golem)) names.set(filter.golem, shorten(filter.golem));
  return (
    <div className="vault-filters" role="group" aria-label="Filters">
      <Select label="Golem" options={[...names]} value={filter.golem} onChange={(golem) => set({ golem })} />
      <Select<Filter["type"]>
        label="Type"
        options={[
          ["", "All but clade batches"],
          ...OBJECT_TYPES.map((type) => [type, typeName(type)] as const),
        ]}
        value={filter.type}
        onChange={(type) => set({ type })}
      />
      <Day label="From" value={filter.from} onChange={(from) => set({ from })} />
      <Day label="To" value={filter.to} onChange={(to) => set({ to })} />
    </div>
  );
}

/** A year passes through 0002 and 0020 as it is typed. Those stay in the field, and out of the filter. */
function Day(props: { label: string; value: string; onChange: (day: string) => void }): ReactNode {
  const [typed, setTyped] = useState("");
  const change = (text: string) => {
    setTyped(day(text) ? "" : text);
    props.onChange(day(text));
  };
  return (
    <Input label={props.label} type="date" max="2999-12-31" value={props.value || typed} onChange={change} />
  );
}
