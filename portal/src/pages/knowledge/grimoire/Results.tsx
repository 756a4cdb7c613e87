import { MousePointerClick } from "lucide-react";
import { useRef, useState, type ComponentProps, type ReactNode } from "react";

import { Empty } from "../../../ui/states";
import { EntryList } from "./EntryList";
import { Trail } from "./Trail";

/** A list of entries, and the selected one in full. */
export function Results(list: Omit<ComponentProps<typeof EntryList>, "onSelect" | "onOpen">): ReactNode {
  const [[shown, show], pane] = [useState<string | null>(null), useRef<HTMLElement>(null)];
  return (
    <div className="grimoire">
      <EntryList
        {...list}
        onSelect={show}
        // On a phone the pane is below the list.
        onOpen={() => pane.current?.scrollIntoView({ block: "nearest" })}
      />
      <section ref={pane} className="grimoire-pane" aria-label="Selected entry" tabIndex={0}>
        {shown ? <Trail root={shown} /> : <Empty icon={MousePointerClick} title="No entry is selected" />}
      </section>
    </div>
  );
}
