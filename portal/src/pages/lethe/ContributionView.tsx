import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";

import { formatTime, formatWord } from "../../ui/format";
import { Badge, type Tone } from "../../ui/states";
import { Written } from "../../ui/values";
import { KindBadge } from "../shared/KindBadge";
import { Votes } from "./labels";

const STATES: Record<Api["NoteState"], { tone?: Tone; note?: string }> = {
  waiting: {
    tone: "info",
    note: "It waits out a random delay, so that its time does not give its owner away.",
  },
  published: { tone: "good" },
  suppressed: { tone: "bad", note: "Most votes contradict it, so no search finds it." },
  duplicate: { note: "Lethe had the same words already." },
  withdrawn: { note: "Its words are gone, and its votes stay." },
  removed: { tone: "bad", note: "An arbiter removed it. The moderation log says why." },
  expired: { note: "Lethe keeps an entry for a year." },
};

/** An entry as its own lineage sees it, or an arbiter. Its children are what can be done with it. */
export function ContributionView({
  entry,
  children,
}: {
  entry: Api["Contribution"];
  children?: ReactNode;
}): ReactNode {
  const { tone, note } = STATES[entry.state];
  return (
    <li className="stack tight">
      <div className="row">
        <Badge tone={tone}>{formatWord(entry.state)}</Badge>
        <KindBadge kind={entry.kind} />
        {entry.bloodstain && <Badge tone="bad">Bloodstain</Badge>}
        <span className="small muted">
          {entry.domain}
          {entry.published_at && ` · ${formatTime(entry.published_at)}`}
        </span>
      </div>
      {entry.content && <Written>{entry.content}</Written>}
      {note && <p className="small muted">{note}</p>}
      <div className="row spread">
        <div className="small muted">
          <Votes votes={entry.votes} />
        </div>
        <div className="row">{children}</div>
      </div>
    </li>
  );
}
