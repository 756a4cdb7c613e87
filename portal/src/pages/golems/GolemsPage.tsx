import "./golems.css";

import { Bot, Plus, SearchX } from "lucide-react";
import { useState, type ReactNode } from "react";

import { useGolems, useSession, type Golem } from "../../visit/context";

import { Input } from "../../ui/forms";
import { Card, Page, Stat, Stats } from "../../ui/layout";
import { Empty, Loaded, Problem } from "../../ui/states";
import { Money } from "../../ui/values";
import { findGolems, stateOf, useMonthsFees } from "../shared/golems";
import { Enrol } from "./Enrol";
import { GolemCard } from "./GolemCard";

/** Each card reads one of its golem's backups for the lineage. */
const PAGE = 12;

export default function GolemsPage(): ReactNode {
  const [golems, [enrolling, setEnrolling]] = [useGolems(), useState(false)];
  const enrol = (
    <button type="button" className="primary" onClick={() => setEnrolling(true)}>
      <Plus aria-hidden /> Enrol a golem
    </button>
  );
  return (
    <Page
      title="Golems"
      lead="Your agents. Each has a key of its own, and can read the others' backups."
      actions={enrol}
    >
      <Loaded query={golems}>
        {(all) =>
          all.length > 0 ? (
            <Golems all={all} />
          ) : (
            <Card>
              <Empty icon={Bot} title="You have no golems yet">
                <p>Enrol one, and it backs up what it learns. Your own key never touches its machine.</p>
              </Empty>
            </Card>
          )
        }
      </Loaded>
      {enrolling && <Enrol onClose={() => setEnrolling(false)} />}
    </Page>
  );
}

function Golems({ all }: { all: Golem[] }): ReactNode {
  const [fees, isFree] = [useMonthsFees(), useSession().info.payments === "free"];
  const [[words, setWords], [shown, setShown]] = [useState(""), useState(PAGE)];
  const count = (state: string) => all.filter((golem) => stateOf(golem) === state).length;
  const found = findGolems(all, words);
  return (
    <>
      <Stats>
        <Stat label="Alive">{count("alive")}</Stat>
        <Stat label="Dead">{count("dead")}</Stat>
        <Stat label="Revoked">{count("revoked")}</Stat>
        {!isFree && (
          <Stat label="Spent this month">
            {fees.data ? <Money amount={[...fees.data.values()].reduce((sum, fee) => sum + fee, 0n)} /> : "…"}
          </Stat>
        )}
      </Stats>
      {fees.error && <Problem error={fees.error} retry={fees.refetch} />}
      {all.length > PAGE && (
        <Input type="search" label="Find by name or address" value={words} onChange={setWords} />
      )}
      {found.length === 0 && <Empty icon={SearchX} title="No golem has that in its name or address" />}
      <div className="columns">
        {found.slice(0, shown).map((golem) => (
          <GolemCard key={golem.id} golem={golem} fees={fees.data && (fees.data.get(golem.id) ?? 0n)} />
        ))}
      </div>
      {found.length > shown && (
        <button type="button" onClick={() => setShown(shown + PAGE)}>
          Show more
        </button>
      )}
    </>
  );
}
