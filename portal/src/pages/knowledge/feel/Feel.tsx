import type { ReactNode } from "react";

import { WithState } from "../WithState";
import { Memories } from "./Memories";
import { Mood } from "./Mood";

export function Feel(): ReactNode {
  return (
    <>
      <WithState>{(snapshot) => <Mood snapshot={snapshot} />}</WithState>
      <Memories />
    </>
  );
}
