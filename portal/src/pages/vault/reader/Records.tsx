// The records of any object but a file.

import { Inbox, ShieldCheck } from "lucide-react";
import { Activity, useCallback, useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";

import type { Opener } from "../../../opening/opener";
import type { Followed } from "../../../opening/read";
import type { Summary } from "../../../opening/views";
import { formatCount, plural } from "../../../ui/format";
import { Segments } from "../../../ui/forms";
import { Card } from "../../../ui/layout";
import { Empty, Loading } from "../../../ui/states";
import { useAnswerFrom, type Question } from "../../knowledge/answer";
import { Browser } from "../../knowledge/Browser";
import { Timeline } from "../../knowledge/dreams/Timeline";
import { Entries } from "../../knowledge/grimoire/Entries";
import { TestamentView } from "../../knowledge/mortality/TestamentView";
import { Playbooks } from "../../knowledge/playbook/Playbooks";
import { Gaps } from "../../shared/notices";
import { StateView } from "./StateView";

type Part = "entries" | "playbook" | "testament" | "dreams" | "state";

/** The part that an object is opened at, where that is not its first. */
const CHIEF: Partial<Record<Api["ObjectType"], Part>> = {
  death_testament: "testament",
  dream_journal: "dreams",
};

interface Props {
  opener: Opener;
  type: Api["ObjectType"];
  followed: Followed;
  retry: () => void;
}

function partsOf({ entries, playbooks, testaments, dreams, state }: Summary): [Part, string][] {
  const parts: [Part, string][] = [];
  if (entries > 0) parts.push(["entries", `Entries (${formatCount(entries)})`]);
  if (playbooks.length > 0) parts.push(["playbook", "Playbook"]);
  if (testaments.length > 0) parts.push(["testament", "Testament"]);
  if (dreams > 0) parts.push(["dreams", "Dreams"]);
  if (state) parts.push(["state", "State"]);
  return parts;
}

export function Records({ opener, type, followed, retry }: Props): ReactNode {
  const [scope, setScope] = useState<"all" | "alone">("all");
  const [chosen, choose] = useState(CHIEF[type]);
  const question: Question<Summary & { scope: string }> = useCallback(
    async (shelf) => ({ ...(await shelf.merge(scope === "all")), scope }),
    [scope],
  );
  const summary = useAnswerFrom(opener, question);
  if (!summary) return <Loading />;
  const parts = partsOf(summary);
  const part = parts.find(([part]) => part === chosen)?.[0] ?? parts[0]?.[0];
  const scopes: ["all" | "alone", string][] = [
    ["all", `With ${plural(followed.applied, "delta")}`],
    ["alone", "Bundle alone"],
  ];
  return (
    <>
      {scope === "all" && followed.gaps.length > 0 && <Gaps gaps={followed.gaps} retry={retry} />}
      {(parts.length > 1 || followed.applied > 0) && (
        <div className="row spread">
          {part && <Segments label="Part" options={parts} value={part} onChange={choose} />}
          {followed.applied > 0 && (
            <Segments label="As of" options={scopes} value={scope} onChange={setScope} />
          )}
        </div>
      )}
      <Browser key={summary.scope} opener={opener} summary={summary}>
        {summary.entries > 0 && (
          <Activity mode={part === "entries" ? "visible" : "hidden"}>
            <Card>
              <Entries />
            </Card>
          </Activity>
        )}
        {part === "playbook" && <Playbooks />}
        {part === "testament" && (
          <Card>
            <TestamentView />
          </Card>
        )}
        {part === "dreams" && <Timeline />}
        {part === "state" && <StateView />}
        {!part && (
          <Card>
            <Empty icon={Inbox} title="It holds no entries, playbook, testament or state" />
          </Card>
        )}
      </Browser>
      <Proof summary={summary} />
    </>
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
