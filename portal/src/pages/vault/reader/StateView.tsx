import type { ReactNode } from "react";

import { formatCount, formatTime } from "../../../ui/format";
import { useOpened } from "../../knowledge/answer";
import { Hypotheses } from "../../knowledge/dreams/Hypotheses";
import { Threats } from "../../knowledge/dreams/Threats";
import { Mood } from "../../knowledge/feel/Mood";
import { Clocks } from "../../knowledge/mortality/Clocks";
import { Generations } from "../../knowledge/mortality/Generations";
import { SelfMemory } from "../../knowledge/self/SelfMemory";
import { WithState } from "../../knowledge/WithState";

/** All of the state of a life that an object holds. */
export function StateView(): ReactNode {
  const { state } = useOpened().summary;
  return (
    <WithState>
      {(snapshot) => (
        <>
          <p className="muted">
            At tick {formatCount(snapshot.tick)}, on {state && formatTime(state.at)}
          </p>
          <Clocks snapshot={snapshot} />
          <Generations />
          <Mood snapshot={snapshot} />
          <Hypotheses hypotheses={snapshot.hypotheses} />
          <Threats threats={snapshot.threats} />
          <SelfMemory snapshot={snapshot} />
        </>
      )}
    </WithState>
  );
}
