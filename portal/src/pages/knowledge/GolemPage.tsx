// One golem's knowledge, and the way between its views.

import { ArchiveX, ShieldCheck } from "lucide-react";
import type { ReactNode } from "react";
import { Redirect } from "wouter";

import { formatTime } from "../../ui/format";
import { Card, Page } from "../../ui/layout";
import { Empty, Notice } from "../../ui/states";
import { Tabs } from "../../ui/Tabs";
import type { Golem } from "../../visit/context";
import { Failure } from "../shared/Failure";
import { Gaps, Opening } from "../shared/notices";
import { Browser } from "./Browser";
import { DreamExplorer } from "./dreams/DreamExplorer";
import { Feel } from "./feel/Feel";
import type { Known } from "./follower";
import { CausalGraph } from "./graph/CausalGraph";
import { Entries } from "./grimoire/Entries";
import { Mortality } from "./mortality/Mortality";
import { Playbooks } from "./playbook/Playbooks";
import { SelfMemory } from "./self/SelfMemory";
import { useFollowing } from "./useFollowing";
import { Vitals } from "./Vitals";
import { WithState } from "./WithState";

/** Each view's name and what it shows, by the end of its path. */
const VIEWS = new Map<string, [string, (golem: Golem, known: Known) => ReactNode]>([
  [
    "",
    [
      "Grimoire",
      () => (
        <Card>
          <Entries />
        </Card>
      ),
    ],
  ],
  ["/graph", ["Graph", () => <CausalGraph />]],
  ["/playbook", ["Playbook", () => <Playbooks />]],
  ["/dreams", ["Dreams", () => <DreamExplorer />]],
  ["/feel", ["Feel", () => <Feel />]],
  ["/mortality", ["Mortality", (golem, known) => <Mortality golem={golem} known={known} />]],
  ["/self", ["Self", () => <WithState>{(snapshot) => <SelfMemory snapshot={snapshot} />}</WithState>]],
]);

export function GolemPage({ golem, view }: { golem: Golem; view: string }): ReactNode {
  const [{ known, progress, error, reopen }, base] = [useFollowing(golem.id), `/knowledge/${golem.id}`];
  const show = VIEWS.get(view)?.[1];
  if (!show) return <Redirect replace href={base} />;
  const tabs = Object.fromEntries([...VIEWS].map(([path, [name]]) => [base + path, name]));
  const lead = (
    <div className="row">
      <Vitals golem={golem} snapshot={known?.summary.state?.snapshot} />
    </div>
  );
  const proof = known && (
    <p className="proof small muted">
      <ShieldCheck aria-hidden /> Decrypted here, as of {formatTime(known.asOf)}
    </p>
  );
  return (
    <Page title={golem.name} lead={lead} actions={proof}>
      <Tabs label="Knowledge" tabs={tabs} />
      {error && (known ? <Behind error={error} reopen={reopen} /> : <Failure error={error} retry={reopen} />)}
      {!error && known === undefined && <Opening {...progress} />}
      {known === null && (
        <Card>
          <Empty icon={ArchiveX} title="It has no backup to read">
            <p>
              This page fills once it runs <code>golem backup</code>, <code>sync</code> or <code>run</code>.
            </p>
          </Empty>
        </Card>
      )}
      {known && known.gaps.length > 0 && <Gaps gaps={known.gaps} retry={reopen} />}
      {known && (
        <Browser opener={known.opener} summary={known.summary}>
          {show(golem, known)}
        </Browser>
      )}
    </Page>
  );
}

function Behind({ error, reopen }: { error: Error; reopen: () => void }): ReactNode {
  return (
    <Notice tone="warn" title="This could not be brought up to date">
      <p>{error.message}</p>
      <button type="button" className="small" onClick={reopen}>
        Open it again
      </button>
    </Notice>
  );
}
