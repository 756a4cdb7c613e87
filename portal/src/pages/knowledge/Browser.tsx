import "./knowledge.css";

import { useMemo, useState, type ReactNode } from "react";

import { Dialog } from "../../ui/Dialog";
import { OpenedContext, type Opened } from "./answer";
import { FollowContext } from "./EntryLinks";
import { Trail } from "./grimoire/Trail";

/** What the views of open records stand in. A link to an entry opens it over them. */
export function Browser({ opener, summary, children }: Opened & { children: ReactNode }): ReactNode {
  const opened = useMemo(() => ({ opener, summary }), [opener, summary]);
  const [followed, follow] = useState<string | null>(null);
  return (
    <OpenedContext value={opened}>
      <FollowContext value={follow}>{children}</FollowContext>
      {followed && (
        <Dialog title="Entry" onClose={() => follow(null)}>
          <Trail root={followed} />
        </Dialog>
      )}
    </OpenedContext>
  );
}
