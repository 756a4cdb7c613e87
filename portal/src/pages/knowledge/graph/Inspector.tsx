// The graph in words: its nodes as a list, or the node or edge that is chosen.

import { ChevronLeft } from "lucide-react";
import { useCallback, useRef, useState, type ReactNode } from "react";

import type { Graph, GraphEdge, GraphNode } from "../../../browsing/graph";
import { formatShare, formatWord, plural } from "../../../ui/format";
import { Facts } from "../../../ui/layout";
import { useAnswer, useRows, type Question } from "../answer";
import { EntryLink, EntryLinks, Mention } from "../EntryLinks";
import type { Choice } from "./geometry";

const PAGE = 50;

interface Props {
  graph: Graph;
  marked: Set<string> | null;
  chosen: Choice | null;
  onChoose: (choice: Choice | null) => void;
}

interface Option {
  choice: Choice;
  name: string;
  figure: string;
}

export function Inspector({ graph, marked, chosen, onChoose }: Props): ReactNode {
  const frame = useRef<HTMLElement>(null);
  const names = new Map(graph.nodes.map(({ key, name }) => [key, name]));
  const [node, edge] = [
    graph.nodes.find(({ key }) => key === chosen?.node),
    graph.edges.find(({ id }) => id === chosen?.edge),
  ];
  const choose = (choice: Choice | null) => {
    onChoose(choice);
    // The button that has the focus is about to go.
    frame.current?.focus({ preventScroll: true });
    frame.current?.scrollTo(0, 0);
  };
  const ofNode = ({ key, name, degree }: GraphNode): Option => ({
    choice: { node: key },
    name,
    figure: plural(degree, "link"),
  });
  const ofEdge = ({ id, from, to, relationship, weight }: GraphEdge): Option => ({
    choice: { edge: id },
    name: [names.get(from), relationship.replace("_", " "), names.get(to)].join(" "),
    figure: formatShare(weight),
  });
  const nodes = graph.nodes
    .filter(({ key }) => (edge ? key === edge.from || key === edge.to : (marked?.has(key) ?? true)))
    .sort((a, b) => b.degree - a.degree);
  const edges = graph.edges.filter(({ from, to }) => from === node?.key || to === node?.key);
  return (
    <section ref={frame} className="graph-inspector stack" aria-label="Nodes and links" tabIndex={0}>
      {chosen && (
        <button type="button" className="link back" onClick={() => choose(null)}>
          <ChevronLeft aria-hidden /> {marked ? "Matching nodes" : "All nodes"}
        </button>
      )}
      <h2 className="written" dir="auto">
        {node?.name ?? (edge ? ofEdge(edge).name : plural(nodes.length, marked ? "matching node" : "node"))}
      </h2>
      {node && (
        <Facts
          items={{
            Type: node.type && formatWord(node.type),
            Domain: node.domain,
            Entry: node.entry && <EntryLink id={node.entry}>The one that it stands for</EntryLink>,
          }}
        />
      )}
      {edge && <Evidence key={edge.id} edge={edge} />}
      <Options
        key={JSON.stringify(chosen)}
        options={node ? edges.map(ofEdge) : nodes.map(ofNode)}
        choose={choose}
      />
    </section>
  );
}

function Options({ options, choose }: { options: Option[]; choose: (choice: Choice) => void }): ReactNode {
  const [most, setMost] = useState(PAGE);
  return (
    <>
      <ul className="graph-options">
        {options.slice(0, most).map(({ choice, name, figure }) => (
          <li key={choice.node ?? choice.edge}>
            <button type="button" className="link" dir="auto" onClick={() => choose(choice)}>
              {name}
            </button>
            <span className="small muted figure">{figure}</span>
          </li>
        ))}
      </ul>
      {options.length > most && (
        <button type="button" className="small" onClick={() => setMost(most + PAGE)}>
          Show more
        </button>
      )}
    </>
  );
}

function Evidence({ edge: { id, weight } }: { edge: GraphEdge }): ReactNode {
  const question: Question<string[]> = useCallback((shelf) => shelf.evidence(id), [id]);
  const [episodes, rows] = [useAnswer(question), useRows([id])];
  return (
    <>
      <Facts
        items={{
          Weight: formatShare(weight),
          Entry: <Mention id={id} rows={rows} />,
          Evidence:
            episodes && (episodes.length > 0 ? plural(episodes.length, "episode") : "It names no episode"),
        }}
      />
      {episodes && episodes.length > 0 && <EntryLinks ids={episodes} />}
      <h3>Its ends</h3>
    </>
  );
}
