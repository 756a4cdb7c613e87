import "./billing.css";

import { ArrowUpRight, Gift, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { tokenOf } from "styx-client/internal/pay";

import { Card, Page } from "../../ui/layout";
import { Empty, Notice } from "../../ui/states";
import { useCredit, useSession } from "../../visit/context";
import { Terms } from "../shared/Terms";
import { Balances } from "./Balances";
import { Statement } from "./Statement";
import { TopUp } from "./TopUp";
import { Withdraw } from "./Withdraw";
import { Withdrawals } from "./Withdrawals";

export default function BillingPage(): ReactNode {
  if (useSession().info.payments !== "free") return <Billing />;
  return (
    <Page title="Billing">
      <Card>
        <Empty icon={Gift} title="Nothing has a price on this server">
          <p>Its operator runs it for free, so there is no credit to buy and no bill to pay.</p>
        </Empty>
      </Card>
    </Page>
  );
}

function Billing(): ReactNode {
  const [{ info, wallet }, { data: credit }] = [useSession(), useCredit()];
  const [dialog, setDialog] = useState<"top-up" | "withdraw" | null>(null);
  const [token, close] = [tokenOf(info), () => setDialog(null)];
  const canSign = wallet !== null && token !== null;
  const actions = (
    <>
      <button type="button" disabled={!canSign || credit === undefined} onClick={() => setDialog("withdraw")}>
        <ArrowUpRight aria-hidden /> Withdraw
      </button>
      <button type="button" className="primary" disabled={!canSign} onClick={() => setDialog("top-up")}>
        <Plus aria-hidden /> Top up
      </button>
    </>
  );
  const where = token && info.payments === "x402" ? ` on ${token.label}` : "";
  return (
    <Page
      title="Billing"
      lead={`Prepaid credit in USDC${where}. It is yours, and outlives any golem.`}
      actions={actions}
    >
      <Terms info={info} />
      {!wallet && (
        <Notice tone="info" title="A recovery code cannot move money">
          To top up, withdraw or cancel a withdrawal, lock this page and sign in with your wallet or its key.
        </Notice>
      )}
      <Balances />
      <Withdrawals />
      <Statement />
      {dialog === "top-up" && <TopUp onClose={close} />}
      {dialog === "withdraw" && wallet && (
        <Withdraw credit={credit ?? 0n} own={wallet.address} onClose={close} />
      )}
    </Page>
  );
}
