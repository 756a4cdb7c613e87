// The small parts that Lethe's pages share.

import { ThumbsDown, ThumbsUp } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { Link, useLocation } from "wouter";

import { shorten } from "../../ui/format";
import { Notice, Problem } from "../../ui/states";
import { useDoor } from "../../visit/context";
import { formatObstacle, formatWeight, lineagePath } from "./names";
import { useOwnStanding } from "./queries";

/** Leads back to this page afterwards. */
export function SignInLink(): ReactNode {
  const [path] = useLocation();
  return <Link href={`${path.replace(/\/$/, "")}/sign-in`}>Sign in</Link>;
}

export function LineageLink({ lineage }: { lineage: string }): ReactNode {
  return (
    <Link href={lineagePath(lineage)} className="figure">
      <span className="unseen">Lineage </span>
      <code>{shorten(lineage)}</code>
    </Link>
  );
}

export function Votes({ votes }: { votes: Api["Tally"] }): ReactNode {
  return (
    <span className="row">
      <span className="lethe-count">
        <ThumbsUp aria-hidden /> {formatWeight(votes.confirmed)} for
      </span>
      <span className="lethe-count">
        <ThumbsDown aria-hidden /> {formatWeight(votes.contradicted)} against
      </span>
    </span>
  );
}

/** Says why a visitor cannot do what members do, if it cannot. `to` is that, such as "vote". */
export function NoVote({ to }: { to: string }): ReactNode {
  const [{ visit }, { data: own, error, refetch }] = [useDoor(), useOwnStanding()];
  if (!visit)
    return (
      <p className="muted">
        <SignInLink /> to {to}.
      </p>
    );
  if (!own) return error && <Problem error={error} retry={refetch} />;
  if (own.voice > 0) return null;
  return (
    <Notice tone="info" title={`You cannot ${to}`}>
      <p>
        {formatObstacle(own.obstacle ?? "your lineage is demoted")}{" "}
        <Link href="/lethe/standing">Your standing</Link>
      </p>
    </Notice>
  );
}

interface OpenerProps {
  className?: string;
  dialog: (close: () => void) => ReactNode;
  children: ReactNode;
}

/** A button, and the dialog that it opens. */
export function Opener({ className, dialog, children }: OpenerProps): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" className={className} onClick={() => setOpen(true)}>
        {children}
      </button>
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}
