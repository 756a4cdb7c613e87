// What each version of the playbook changed.

import { useCallback, useState, type ReactNode } from "react";

import type { Change } from "../../../browsing/changes";
import type { Version } from "../../../opening/past";
import { timeOf } from "../../../records/types";
import { formatCount, formatTime, formatWord } from "../../../ui/format";
import { Badge } from "../../../ui/states";
import { useGolemName } from "../../../visit/context";
import { useAnswer, useOpened, type Question } from "../answer";

const PAGE = 10;
const SIGNS = { added: "+", modified: "~", removed: "−" };

export function Versions(): ReactNode {
  const [[most, setMost], { playbooks }, nameOf] = [useState(PAGE), useOpened().summary, useGolemName()];
  const question: Question<Version[]> = useCallback((shelf) => shelf.versions(most), [most]);
  const versions = useAnswer(question) ?? [];
  return (
    <>
      <ol className="timeline">
        {versions.map(({ number, stamp, golem, tick, changes, total }, place) => (
          <li key={stamp} className="stack tight" aria-label={`Version ${number}`}>
            <div className="row">
              <h3>Version {number}</h3>
              {place === 0 && <Badge tone="info">Current</Badge>}
              <span className="small muted">
                {tick == null ? `Saved by ${nameOf(golem)}` : `${nameOf(golem)}, tick ${formatCount(tick)}`} ·{" "}
                {formatTime(timeOf(stamp))}
              </span>
            </div>
            {total === 0 && <p className="small muted">No line that counts has changed.</p>}
            <ul className="changes">
              {changes.map((change, at) => (
                <Line key={at} change={change} />
              ))}
            </ul>
            {total > changes.length && (
              <p className="small muted">And {formatCount(total - changes.length)} more.</p>
            )}
          </li>
        ))}
      </ol>
      {playbooks.length > most && (
        <button type="button" onClick={() => setMost(most + PAGE)}>
          Show older versions
        </button>
      )}
    </>
  );
}

function Line({ change }: { change: Change }): ReactNode {
  const [how, text] = change;
  return (
    <li className={how}>
      <span role="img" aria-label={formatWord(how)}>
        {SIGNS[how]}
      </span>
      <div className="written" dir="auto">
        {how !== "added" && <del>{text}</del>}
        {how !== "removed" && <ins>{change.at(-1)}</ins>}
      </div>
    </li>
  );
}
