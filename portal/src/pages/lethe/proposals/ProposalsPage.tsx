import { Plus, Vote } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";

import { formatCount, formatTime, formatWord, plural } from "../../../ui/format";
import { useAction } from "../../../ui/forms";
import { Card, Facts } from "../../../ui/layout";
import { Badge, Empty, Loaded, Problem } from "../../../ui/states";
import { More } from "../../../ui/Table";
import { toast } from "../../../ui/toast";
import { Written } from "../../../ui/values";
import { useDoor, useSession } from "../../../visit/context";
import { publicHttp, useChanged, usePages } from "../../shared/queries";
import { Frame } from "../Frame";
import { NoVote, Opener } from "../labels";
import { formatFee } from "../names";
import { useHasVote } from "../queries";
import { ProposeDialog } from "./ProposeDialog";

const TONES = { open: "info", passed: "good", failed: undefined } as const;

export function ProposalsPage({ lethe }: { lethe: Api["LetheInfo"] }): ReactNode {
  // Only with a session does the list have the owner's own ballots.
  const [http, hasVote] = [useDoor().visit?.session.http ?? publicHttp, useHasVote()];
  const proposals = usePages(["lethe", "proposals"], (cursor) =>
    body(http.GET("/v1/styx/lethe/proposals", { params: { query: { cursor } } })),
  );
  const propose = hasVote && (
    <Opener className="primary" dialog={(close) => <ProposeDialog lethe={lethe} onClose={close} />}>
      <Plus aria-hidden /> Propose a change
    </Opener>
  );
  return (
    <Frame
      title="Proposals"
      lead={`Members set each domain's quota and fee. A proposal passes after three days if most who voted are for it, and they are a quorum: now ${plural(lethe.quorum, "member")}.`}
      actions={propose}
    >
      <NoVote to="propose or vote" />
      <Loaded query={proposals}>
        {(items) =>
          items.length === 0 ? (
            <Card>
              <Empty icon={Vote} title="Nobody has proposed a change" />
            </Card>
          ) : (
            <ul className="columns lethe-list" aria-label="Proposals">
              {items.map((proposal) => (
                <ProposalCard key={proposal.id} proposal={proposal} lethe={lethe} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <More query={proposals} />
    </Frame>
  );
}

function ProposalCard({
  proposal,
  lethe,
}: {
  proposal: Api["Proposal"];
  lethe: Api["LetheInfo"];
}): ReactNode {
  const { domain, quota, fee, reason, state, closes_at, yes, no } = proposal;
  const [hasVote, isOpen] = [useHasVote(), state === "open"];
  const now = isOpen ? lethe.domains.find(({ name }) => name === domain) : undefined;
  const change = (to: string, from?: string) => (
    <>
      {to} {from && <span className="small muted">(now {from})</span>}
    </>
  );
  return (
    <li className="card stack">
      <div className="row spread">
        <h2>{domain}</h2>
        <Badge tone={TONES[state]}>{formatWord(state)}</Badge>
      </div>
      <blockquote className="lethe-quote">
        <Written>{reason}</Written>
      </blockquote>
      <Facts
        items={{
          Quota: quota != null && change(`${formatCount(quota)} a day`, now && formatCount(now.quota)),
          Fee: fee != null && change(formatFee(fee), now && formatFee(now.fee)),
          Votes: `${formatCount(yes)} yes, ${formatCount(no)} no`,
          [isOpen ? "Closes" : "Closed"]: formatTime(closes_at),
          "You voted": !(isOpen && hasVote) && proposal.ballot != null && (proposal.ballot ? "Yes" : "No"),
        }}
      />
      {isOpen && hasVote && <Ballot proposal={proposal} />}
    </li>
  );
}

function Ballot({ proposal: { id, ballot } }: { proposal: Api["Proposal"] }): ReactNode {
  const [{ http }, changed] = [useSession(), useChanged()];
  const { run, pending, error } = useAction(async (yes: boolean) => {
    const params = { path: { proposal: id } };
    await http.PUT("/v1/styx/lethe/proposals/{proposal}/ballot", { params, body: { yes } });
    toast(`You voted ${yes ? "yes" : "no"}. You can change that until it closes.`);
    changed();
  });
  return (
    <>
      <div className="row" role="group" aria-label="Your vote">
        {[true, false].map((yes) => (
          <button
            key={String(yes)}
            type="button"
            className={ballot === yes ? "lethe-cast" : undefined}
            aria-pressed={ballot === yes}
            aria-disabled={pending}
            onClick={() => run(yes)}
          >
            Vote {yes ? "yes" : "no"}
          </button>
        ))}
      </div>
      {error && <Problem error={error} />}
    </>
  );
}
