import { Fingerprint } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";
import { parseLineage } from "styx-client/internal/lethe";
import { formatUsdc } from "styx-client/internal/money";
import { Link, useLocation } from "wouter";

import { formatCount } from "../../../ui/format";
import { Form, Input, useAction } from "../../../ui/forms";
import { Card, Stat, Stats } from "../../../ui/layout";
import { Empty, Loaded, Notice, Problem, Spinner } from "../../../ui/states";
import { toast } from "../../../ui/toast";
import { Money } from "../../../ui/values";
import { useDoor, useSession } from "../../../visit/context";
import { useChanged } from "../../shared/queries";
import { TIERS } from "../../shared/tiers";
import { Frame } from "../Frame";
import { Opener, SignInLink } from "../labels";
import { formatObstacle, formatWeight, lineagePath } from "../names";
import { useOwnStanding } from "../queries";
import { AppealDialog, OwnAppeals } from "./Appeals";
import { OwnEntries } from "./OwnEntries";
import { Ladder, RecordCard } from "./Record";

export function StandingPage(): ReactNode {
  const [{ visit }, own] = [useDoor(), useOwnStanding()];
  return (
    <Frame
      title="Standing"
      lead="In Lethe, all of an owner's golems are one lineage, known only by a hash. Nobody else is told whose it is."
    >
      {visit ? (
        <Loaded query={own}>{(own) => <Own own={own} />}</Loaded>
      ) : (
        <Card>
          <Empty icon={Fingerprint} title="Only you can see which lineage is yours">
            <p>
              <SignInLink /> for its record, entries and earnings.
            </p>
          </Empty>
        </Card>
      )}
      <LookUp />
    </Frame>
  );
}

function Own({ own }: { own: Api["OwnStanding"] }): ReactNode {
  const { tier, score, identity_score } = own.reputation;
  const appeal = own.public.sanction && (
    <Opener className="small" dialog={(close) => <AppealDialog onClose={close} />}>
      Appeal the sanction
    </Opener>
  );
  return (
    <>
      {own.obstacle && (
        <Notice tone="warn" title="Your golems cannot publish">
          {formatObstacle(own.obstacle)}
        </Notice>
      )}
      <Stats>
        <Stat label="Tier" note={`Score ${score}, identity score ${identity_score}`}>
          {TIERS[tier]}
        </Stat>
        <Stat label="Published today" note="The day ends at midnight UTC">
          {formatCount(own.published_today)}{" "}
          {own.quota > 0 && <span className="unit">of {formatCount(own.quota)}</span>}
        </Stat>
        <Stat
          label="Your vote weighs"
          note={own.voice > 0 ? "Under 1 if you vote more than most" : "You have no vote"}
        >
          {formatWeight(own.voice)}
        </Stat>
        <Earnings due={BigInt(own.due)} />
      </Stats>
      <div className="lethe-split">
        <RecordCard title="Your lineage" standing={own.public}>
          <p className="small muted">
            Tell nobody that it is yours: it is on each of your entries.{" "}
            <Link href={lineagePath(own.public.lineage)}>What others see</Link>
          </p>
        </RecordCard>
        <Ladder standing={own.public} actions={appeal} />
      </div>
      <OwnEntries />
      <OwnAppeals />
    </>
  );
}

function Earnings({ due }: { due: bigint }): ReactNode {
  const [{ http }, changed] = [useSession(), useChanged()];
  const { run, pending, error } = useAction(async () => {
    const { amount } = await body(http.POST("/v1/styx/lethe/earnings"));
    toast(`${formatUsdc(amount)} USDC is added to your credit.`);
    changed();
  });
  const collect = (
    <div className="stack tight lethe-start">
      <button type="button" className="small primary" aria-disabled={pending} onClick={() => run()}>
        {pending && <Spinner />} Collect
      </button>
      {error && <Problem error={error} />}
    </div>
  );
  return (
    <Stat label="Earnings due" note={due > 0n ? collect : "Your share of what readers pay"}>
      <Money amount={due} />
    </Stat>
  );
}

function LookUp(): ReactNode {
  const [[text, setText], [, navigate]] = [useState(""), useLocation()];
  return (
    <Card title="Look up a lineage">
      <Form submit="Look it up" action={() => navigate(lineagePath(parseLineage(text)))}>
        <Input
          label="Lineage hash"
          hint="Each search result has one, as does the moderation log."
          className="mono"
          required
          value={text}
          onChange={setText}
        />
      </Form>
    </Card>
  );
}
