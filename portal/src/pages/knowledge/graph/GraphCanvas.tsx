import { Maximize, Shuffle, ZoomIn, ZoomOut, type LucideIcon } from "lucide-react";
import {
  useEffect,
  useRef,
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  type RefObject,
} from "react";

import type { Graph } from "../../../browsing/graph";
import { useTheme } from "../../../ui/theme";
import type { Choice } from "./geometry";
import { Stage } from "./stage";

const PAN_PX = 60;
const ZOOM = 1.4;

const KEYS: Partial<Record<string, (stage: Stage) => void>> = {
  ArrowLeft: (stage) => stage.pan(PAN_PX, 0),
  ArrowRight: (stage) => stage.pan(-PAN_PX, 0),
  ArrowUp: (stage) => stage.pan(0, PAN_PX),
  ArrowDown: (stage) => stage.pan(0, -PAN_PX),
  "+": (stage) => stage.scale(ZOOM),
  "=": (stage) => stage.scale(ZOOM),
  "-": (stage) => stage.scale(1 / ZOOM),
  "0": (stage) => stage.fit(),
};

const TOOLS: [string, LucideIcon, (stage: Stage) => void][] = [
  ["Zoom in", ZoomIn, (stage) => stage.scale(ZOOM)],
  ["Zoom out", ZoomOut, (stage) => stage.scale(1 / ZOOM)],
  ["Show all", Maximize, (stage) => stage.fit()],
  ["Lay out again", Shuffle, (stage) => stage.shake()],
];

interface Props {
  /** Is given the stage, for as long as there is one. */
  stage: RefObject<Stage | null>;
  graph: Graph;
  marked: Set<string> | null;
  chosen: Choice | null;
  onChoose: (choice: Choice | null) => void;
}

export function GraphCanvas({ stage, graph, marked, chosen, onChoose }: Props): ReactNode {
  const [canvas, theme] = [useRef<HTMLCanvasElement>(null), useTheme()];
  useEffect(() => {
    const made = (stage.current = canvas.current && new Stage(canvas.current));
    return () => made?.close();
  }, [stage, canvas]);
  useEffect(() => stage.current?.show(graph), [stage, graph]);
  useEffect(() => stage.current?.highlight(marked, chosen), [stage, marked, chosen]);
  useEffect(() => stage.current?.recolour(), [stage, theme]);

  const under = ({ nativeEvent }: MouseEvent) =>
    stage.current?.choiceAt({ x: nativeEvent.offsetX, y: nativeEvent.offsetY }) ?? null;
  const onKeyDown = (event: KeyboardEvent) => {
    const act = KEYS[event.key];
    if (event.key === "Escape") onChoose(null);
    if (!act || !stage.current || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act(stage.current);
  };
  return (
    <div className="graph-stage">
      <canvas
        ref={canvas}
        role="img"
        aria-label="The causal graph. Arrow keys pan it, and + and - zoom. Its nodes are listed after it."
        tabIndex={0}
        onKeyDown={onKeyDown}
        onClick={(event) => onChoose(under(event))}
        onMouseMove={(event) => {
          if (event.buttons === 0) event.currentTarget.style.cursor = under(event) ? "pointer" : "";
        }}
      />
      <div className="graph-tools">
        {TOOLS.map(([name, Icon, act]) => (
          <button
            key={name}
            type="button"
            className="small"
            aria-label={name}
            title={name}
            onClick={() => stage.current && act(stage.current)}
          >
            <Icon aria-hidden />
          </button>
        ))}
      </div>
    </div>
  );
}
