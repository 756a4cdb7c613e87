import { Scale } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { StyxError } from "styx-client/internal/errors";

import { Choice } from "../../../ui/Choice";
import { Card } from "../../../ui/layout";
import { Empty, Loaded } from "../../../ui/states";
import { More } from "../../../ui/Table";
import { Written } from "../../../ui/values";
import { useSession } from "../../../visit/context";
import { RemarkDialog } from "../../shared/RemarkDialog";
import { ContributionView } from "../ContributionView";
import { Frame } from "../Frame";
import { LineageLink, Opener } from "../labels";
import { ANONYMOUS } from "../names";
import { useOwnStanding } from "../queries";
import { useAppeals } from "../standing/Appeals";
import { Log } from "./Log";

export function ModerationPage(): ReactNode {
  const own = useOwnStanding().data;
  return (
    <Frame
      title="Moderation"
      lead="All that is done to an entry or a lineage is public. The log names no voter and no arbiter, and gives only the hour."
    >
      {own?.is_arbiter && <ToDecide />}
      <Log />
    </Frame>
  );
}

function ToDecide(): ReactNode {
  const appeals = useAppeals(true);
  return (
    <section className="stack" aria-label="Appeals to decide">
      <h2>Appeals to decide</h2>
      <Loaded query={appeals}>
        {(items) =>
          items.length === 0 ? (
            <Card>
              <Empty icon={Scale} title="No appeal waits for a ruling" />
            </Card>
          ) : (
            items.map((appeal) => <AppealCard key={appeal.id} appeal={appeal} />)
          )
        }
      </Loaded>
      <More query={appeals} />
    </section>
  );
}

function AppealCard({ appeal }: { appeal: Api["Appeal"] }): ReactNode {
  return (
    <article className="card stack">
      <div className="row spread">
        <h3>
          <LineageLink lineage={appeal.lineage} /> appeals against{" "}
          {appeal.entry ? "a suppression" : "its sanction"}
        </h3>
        <Opener className="small primary" dialog={(close) => <Ruling appeal={appeal} onClose={close} />}>
          Rule
        </Opener>
      </div>
      <blockquote className="lethe-quote">
        <Written>{appeal.text}</Written>
      </blockquote>
      <p className="small muted">
        {appeal.entry
          ? "The entry"
          : appeal.evidence.length > 0
            ? "Its contradicted entries, up to 20"
            : "None of its entries is contradicted now."}
      </p>
      {appeal.evidence.length > 0 && (
        <ul className="lethe-list ruled" aria-label="Evidence">
          {appeal.evidence.map((entry) => (
            <ContributionView key={entry.id} entry={entry} />
          ))}
        </ul>
      )}
    </article>
  );
}

function Ruling({ appeal, onClose }: { appeal: Api["Appeal"]; onClose: () => void }): ReactNode {
  const [{ http }, [upheld, setUpheld]] = [useSession(), useState<boolean | null>(null)];
  const send = async (reason: string) => {
    if (upheld === null) throw new StyxError("invalid_request", "Choose whether to uphold it or reject it.");
    const params = { path: { appeal: appeal.id } };
    await http.POST("/v1/styx/lethe/appeals/{appeal}/ruling", { params, body: { upheld, reason } });
  };
  const relief = appeal.entry
    ? "The entry is restored, and votes against it stop counting."
    : "The sanction ends, and its contradicted entries are restored.";
  return (
    <RemarkDialog
      title="Rule on this appeal"
      label="Reason"
      hint={`It goes into the public log, and a ruling is final. ${ANONYMOUS}`}
      submit="Give the ruling"
      done="The appeal is decided."
      send={send}
      onClose={onClose}
    >
      <blockquote className="lethe-quote">
        <Written>{appeal.text}</Written>
      </blockquote>
      <fieldset className="stack tight">
        <legend>Ruling</legend>
        <Choice
          group="ruling"
          title="Uphold"
          note={relief}
          checked={upheld === true}
          onChoose={() => setUpheld(true)}
        />
        <Choice
          group="ruling"
          title="Reject"
          note="Nothing changes."
          checked={upheld === false}
          onChoose={() => setUpheld(false)}
        />
      </fieldset>
    </RemarkDialog>
  );
}
