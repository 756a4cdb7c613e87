import type { ReactNode } from "react";

import { WithState } from "../WithState";
import { Hypotheses } from "./Hypotheses";
import { Threats } from "./Threats";
import { Timeline } from "./Timeline";

export function DreamExplorer(): ReactNode {
  return (
    <>
      <Timeline />
      <WithState>
        {({ hypotheses, threats }) => (
          <>
            <Hypotheses hypotheses={hypotheses} />
            <Threats threats={threats} />
          </>
        )}
      </WithState>
    </>
  );
}
