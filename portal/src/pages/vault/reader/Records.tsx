// The records of a bundle, delta, clade batch, testament or playbook.

import { Inbox, ShieldCheck } from "lucide-react";
import { Activity, useCallback, useState, type ReactNode } from "react";

import type { Api } from "../../../styx/api";
import { formatCount, plural } from "../../../ui/format";
import { Segments } from "../../../ui/forms";
import { Card } from "../../../ui/layout";
import { Empty, Loading, Notice } from "../../../ui/states";
import type { Opener } from "../opening/opener";
import type { Followed } from "../opening/read";
import type { Summary } from "../opening/views";
import { useAnswer, type Question } from "./answer";
import { Entries } from "./Entries";
import { PlaybookView } from "./PlaybookView";
import { TestamentView } from "./TestamentView";

type Part = "entries" | "playbook" | "testament";

interface Props {
  opener: Opener;
  type: Api["ObjectType"];
  followed: Followed;
  retry: () => void;
}

function partsOf({ entries, playbooks, testaments }: Summary, type: Api["ObjectType"]): [Part, string][] {
  const parts: [Part, string][] = [];
  if (entries > 0) parts.push(["entries", `Entries (${formatCount(entries)})`]);
  if (playbooks.length > 0) parts.push(["playbook", "Playbook"]);
  if (testaments.length > 0)
    parts.splice(type === "death_testament" ? 0 : parts.length, 0, ["testament", "Testament"]);
  return parts;
}

export function Records({ opener, type, followed, retry }: Props): ReactNode {
  const [scope, setScope] = useState<"all" | "alone">("all");
  const [chosen, choose] = useState<Part | null>(null);
  const question: Question<Summary & { scope: string }> = useCallback(
    async (shelf) => ({ ...(await shelf.merge(scope === "all")), scope }),
    [scope],
  );
  const summary = useAnswer(opener, question);
  if (!summary) return <Loading />;
  const parts = partsOf(summary, type);
  const part = parts.find(([part]) => part === chosen)?.[0] ?? parts[0]?.[0];
  const scopes: ["all" | "alone", string][] = [
    ["all", `With ${plural(followed.applied, "delta")}`],
    ["alone", "Bundle alone"],
  ];
  return (
    <>
      {scope === "all" && followed.gaps.length > 0 && <Gaps gaps={followed.gaps} retry={retry} />}
      <Card>
        {(parts.length > 1 || followed.applied > 0) && (
          <div className="row spread">
            {part && <Segments label="Part" options={parts} value={part} onChange={choose} />}
            {followed.applied > 0 && (
              <Segments label="As of" options={scopes} value={scope} onChange={setScope} />
            )}
          </div>
        )}
        <div key={summary.scope}>
          {summary.entries > 0 && (
            <Activity mode={part === "entries" ? "visible" : "hidden"}>
              <Entries opener={opener} summary={summary} />
            </Activity>
          )}
          {part === "playbook" && <PlaybookView opener={opener} versions={summary.playbooks} />}
          {part === "testament" && <TestamentView opener={opener} testaments={summary.testaments} />}
          {!part && <Empty icon={Inbox} title="It holds no entries, playbook or testament" />}
        </div>
        <Proof summary={summary} />
      </Card>
    </>
  );
}

function Gaps({ gaps, retry }: { gaps: string[]; retry: () => void }): ReactNode {
  return (
    <Notice tone="warn" title="Some changes after this bundle are missing">
      {gaps.map((gap, at) => (
        <p key={at}>{gap}</p>
      ))}
      <button type="button" className="small" onClick={retry}>
        Try again
      </button>
    </Notice>
  );
}

function Proof({ summary: { lineage, forgotten, facts } }: { summary: Summary }): ReactNode {
  const besides = [
    forgotten > 0 && plural(forgotten, "forgotten entry", "forgotten entries"),
    facts > 0 && `${plural(facts, "record")} of history`,
  ].filter(Boolean);
  return (
    <p className="proof small muted">
      <ShieldCheck aria-hidden />
      <span>
        Decrypted in this browser, and signed by its author. Generation {lineage.at(-1)?.generation}
        {lineage.length > 1 && `: ${lineage.map(({ name }) => name).join(" → ")}`}.
        {besides.length > 0 && ` It also notes ${besides.join(" and ")}.`}
      </span>
    </p>
  );
}
