import "./graph.css";

import { Waypoints } from "lucide-react";
import { useCallback, useMemo, useRef, useState, type ReactNode } from "react";

import { UNFILTERED } from "../../../browsing/filters";
import type { Graph } from "../../../browsing/graph";
import { RELATIONSHIPS } from "../../../records/particulars";
import { fold, matcher } from "../../../records/search";
import { formatWord, plural } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Empty, Loading } from "../../../ui/states";
import { useSession } from "../../../visit/context";
import { useAnswer, type Question } from "../answer";
import { FilterBar } from "../FilterBar";
import type { Choice } from "./geometry";
import { GraphCanvas } from "./GraphCanvas";
import { Inspector } from "./Inspector";
import { STROKES } from "./paint";
import type { Stage } from "./stage";

function has({ nodes, edges }: Graph, { node, edge }: Choice): boolean {
  return nodes.some(({ key }) => key === node) || edges.some(({ id }) => id === edge);
}

export function CausalGraph(): ReactNode {
  const [[query, setQuery], [filters, setFilters]] = [useState(""), useState(UNFILTERED)];
  const [[choice, choose], stage, session] = [
    useState<Choice | null>(null),
    useRef<Stage>(null),
    useSession(),
  ];
  const question: Question<Graph> = useCallback(
    (shelf) => shelf.graph(filters, session.now()),
    [filters, session],
  );
  const graph = useAnswer(question);
  const marked = useMemo(() => {
    const matches = matcher(query);
    const found = graph?.nodes.filter(({ name }) => matches(fold(name))).map(({ key }) => key);
    return query.trim() ? new Set(found) : null;
  }, [graph, query]);
  if (!graph) return <Loading />;
  const view = { graph, marked, chosen: choice && has(graph, choice) ? choice : null };
  return (
    <Card>
      <FilterBar
        placeholder="Words in a node's label, or a command such as :domain lending"
        query={query}
        onQuery={(words) => {
          if (words !== query) choose(null);
          setQuery(words);
        }}
        filters={filters}
        onFilters={setFilters}
      />
      <div className="graph">
        <GraphCanvas {...view} stage={stage} onChoose={choose} />
        {graph.edges.length > 0 ? (
          <Inspector
            {...view}
            onChoose={(next) => {
              choose(next);
              if (next) stage.current?.centre(next);
            }}
          />
        ) : (
          <Empty icon={Waypoints} title="There is no causal link to show">
            <p>The Curator adds one for each insight that becomes active. A filter may hide them.</p>
          </Empty>
        )}
      </div>
      <div className="row spread small muted">
        <p role="status">
          {plural(graph.nodes.length, "node")} and {plural(graph.edges.length, "link")}
          {graph.leftOut > 0 &&
            `. There is no room for ${plural(graph.leftOut, "lighter link")}; filter to see them.`}
        </p>
        <Legend />
      </div>
    </Card>
  );
}

function Legend(): ReactNode {
  return (
    <ul className="graph-legend row">
      {RELATIONSHIPS.map((name) => {
        const { colour, dash, end } = STROKES[name];
        return (
          <li key={name}>
            <svg viewBox="0 0 28 12" style={{ color: `var(${colour})` }} aria-hidden>
              <path d="M0 6H25" strokeDasharray={dash.join(" ")} />
              {end && <path d={end === "arrow" ? "M21 3 26 6 21 9Z" : "M26 0V12"} />}
            </svg>
            {formatWord(name)}
          </li>
        );
      })}
    </ul>
  );
}
