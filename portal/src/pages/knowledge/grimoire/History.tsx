import type { ReactNode } from "react";

import { timeOf, type Fact } from "../../../records/types";
import { formatPnl, formatShare, formatTime, formatWord } from "../../../ui/format";
import { useGolemName } from "../../../visit/context";
import { EntryLink } from "../EntryLinks";

function describe(fact: Fact, nameOf: (golem: string) => string): string {
  switch (fact.type) {
    case "edit":
      return `Edited by ${nameOf(fact.by)}`;
    case "validation":
      return `${formatWord(fact.verdict)} by ${nameOf(fact.by)}`;
    case "confidence":
      return `Confidence from ${formatShare(fact.from)} to ${formatShare(fact.to)}: ${fact.reason}`;
    case "activation":
      return `Used, and ${fact.success ? "it worked" : "it failed"}${fact.pnl == null ? "" : ` (${formatPnl(fact.pnl)})`}`;
  }
}

/** What has happened to an entry. */
export function History({ facts }: { facts: Fact[] }): ReactNode {
  const nameOf = useGolemName();
  return (
    <ul className="history">
      {facts.map((fact) => (
        <li key={fact.type + fact.stamp}>
          <span className="small muted">{formatTime(timeOf(fact.stamp))}</span> {describe(fact, nameOf)}
          {fact.type === "validation" && fact.evidence && (
            <>
              , on <EntryLink id={fact.evidence}>this evidence</EntryLink>
            </>
          )}
        </li>
      ))}
    </ul>
  );
}
