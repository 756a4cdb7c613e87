import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";

import { monthOf } from "../../ui/calendar";
import { Stat, Stats } from "../../ui/layout";
import { Problem, Spinner } from "../../ui/states";
import { Address, Money } from "../../ui/values";
import { useCredit, useSession } from "../../visit/context";
import { useFeesSince, useRefresh, useWalletBalance } from "./queries";

export function Balances(): ReactNode {
  const session = useSession();
  const month = monthOf(session.now());
  const [credit, wallet, fees, refresh] = [
    useCredit(),
    useWalletBalance(),
    useFeesSince(month),
    useRefresh(),
  ];
  const error = credit.error ?? wallet.error ?? fees.error;
  return (
    <>
      {error && <Problem error={error} title="A balance could not be read" retry={refresh} />}
      <div className="balances">
        <Stats>
          <Stat label="Credit" note="Pays for work and renewals">
            <Amount query={credit} />
          </Stat>
          {session.wallet && (
            <Stat
              label="In your wallet"
              note={<Address value={session.wallet.address} what="your wallet's address" />}
            >
              <Amount query={wallet} />
            </Stat>
          )}
          <Stat label="Spent this month" note={<Link href="/analytics">See them by golem</Link>}>
            <Amount query={fees} />
          </Stat>
        </Stats>
      </div>
    </>
  );
}

function Amount({ query }: { query: UseQueryResult<bigint> }): ReactNode {
  if (query.data !== undefined) return <Money amount={query.data} />;
  if (query.error) return "–";
  return (
    <>
      <Spinner />
      <span className="unseen">Loading</span>
    </>
  );
}
