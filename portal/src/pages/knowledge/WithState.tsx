import type { ReactNode } from "react";

import type { Listed } from "../../records/lenient";
import type { Snapshot } from "../../records/life";
import { Notice } from "../../ui/states";
import { useOpened } from "./answer";

/** Said in place of a part of the state that is malformed. */
export function Unreadable({ what }: { what: string }): ReactNode {
  return (
    <Notice tone="warn" title={`${what} cannot be read`}>
      <p>It is not in a form that this portal knows.</p>
    </Notice>
  );
}

/** Said over a list of which a part is malformed. */
export function LeftOut({ list, what }: { list: Listed<unknown>; what: string }): ReactNode {
  return list.isPartial && <Unreadable what={`${list.items.length > 0 ? "Part of its" : "Its"} ${what}`} />;
}

/** Shows the state of the golem's life, or says why there is none. */
export function WithState({ children }: { children: (snapshot: Snapshot) => ReactNode }): ReactNode {
  const { state } = useOpened().summary;
  if (state) return state.snapshot ? children(state.snapshot) : <Unreadable what="Its state" />;
  return (
    <Notice tone="info" title="It has recorded no state">
      <p>
        Clocks, moods and the like come once it has lived under <code>golem run</code>.
      </p>
    </Notice>
  );
}
