// An entry, and the way to it by cross-links from the one that was opened first.

import { ChevronRight } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode } from "react";

import { cut } from "../../../records/lenient";
import { shorten } from "../../../ui/format";
import { useRows } from "../answer";
import { FollowContext } from "../EntryLinks";
import { EntryDetail } from "./EntryDetail";

const CRUMB_CHARACTERS = 24;

export function Trail({ root }: { root: string }): ReactNode {
  const [[walked, walk], frame] = [useState([root]), useRef<HTMLDivElement>(null)];
  if (walked[0] !== root) walk([root]);
  const [shown, rows] = [walked.at(-1) ?? root, useRows(walked.length > 1 ? walked : [])];
  useEffect(() => {
    frame.current?.closest("section, dialog")?.scrollTo(0, 0);
  }, [frame, shown]);
  const follow = (id: string) => {
    walk(walked.includes(id) ? walked.slice(0, walked.indexOf(id) + 1) : [...walked, id]);
    // The link that has the focus is about to go.
    frame.current?.focus({ preventScroll: true });
  };
  const nameOf = (id: string) => cut(rows?.get(id)?.excerpt ?? shorten(id), CRUMB_CHARACTERS);
  return (
    <div ref={frame} className="stack trail" tabIndex={-1}>
      {walked.length > 1 && (
        <nav className="crumbs small" aria-label="Breadcrumbs">
          {walked.slice(0, -1).map((id) => (
            <span key={id}>
              <button type="button" className="link" dir="auto" onClick={() => follow(id)}>
                {nameOf(id)}
              </button>
              <ChevronRight aria-hidden />
            </span>
          ))}
          <bdi className="muted" aria-current="true">
            {nameOf(shown)}
          </bdi>
        </nav>
      )}
      <FollowContext value={follow}>
        <EntryDetail id={shown} />
      </FollowContext>
    </div>
  );
}
