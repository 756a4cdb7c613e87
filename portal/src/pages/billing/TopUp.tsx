import { useState, type ReactNode } from "react";
import { Cashier } from "styx-client/internal/credit";
import { hasCode, StyxError } from "styx-client/internal/errors";
import { formatUsdc, parseUsdc } from "styx-client/internal/money";

import { Dialog } from "../../ui/Dialog";
import { Form, Input, Segments } from "../../ui/forms";
import { Facts } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { toast } from "../../ui/toast";
import { Money } from "../../ui/values";
import { useSession } from "../../visit/context";
import { networkName, WholeAddress } from "../shared/Terms";
import { useRefresh, useWalletBalance } from "./queries";

const PRESETS = ["1", "5", "20", "50"].map((amount) => [amount, amount] as const);

function amountIn(text: string): bigint | null {
  try {
    return parseUsdc(text);
  } catch {
    return null;
  }
}

export function TopUp({ onClose }: { onClose: () => void }): ReactNode {
  const [session, wallet, refresh] = [useSession(), useWalletBalance(), useRefresh()];
  const [{ info }, cashier] = [session, Cashier.of(session)];
  const [unanswered, setUnanswered] = useState(cashier.unansweredTopUps);
  const [text, setText] = useState(unanswered[0] ? formatUsdc(unanswered[0]) : "5");
  const [typed, [paying, setPaying]] = [amountIn(text), useState(false)];

  const pay = async () => {
    const amount = parseUsdc(text);
    setPaying(true);
    try {
      await cashier.topUp(amount);
    } catch (error) {
      const held = hasCode(error, "payment_refused") ? (await wallet.refetch()).data : undefined;
      if (held === undefined || held >= amount) throw error;
      const why = `Your wallet has only ${formatUsdc(held)} USDC. Nothing was paid. Add to it, or choose less.`;
      throw new StyxError("payment_refused", why);
    } finally {
      setPaying(false);
      setUnanswered(cashier.unansweredTopUps);
      refresh();
    }
    toast(`Your top-up of ${formatUsdc(amount)} USDC is in your credit.`);
    onClose();
  };

  return (
    <Dialog title="Top up" onClose={onClose}>
      <Form submit={typed ? `Pay ${formatUsdc(typed)} USDC` : "Pay"} action={pay} onCancel={onClose}>
        <Input
          label="Amount in USDC"
          inputMode="decimal"
          value={text}
          onChange={setText}
          hint={
            wallet.data !== undefined && (
              <>
                Your wallet has <Money amount={wallet.data} />.
              </>
            )
          }
        />
        <Segments label="Usual amounts" options={PRESETS} value={text} onChange={setText} />
        <Facts
          items={{
            Network: networkName(info),
            Treasury: info.pay_to && <WholeAddress value={info.pay_to} />,
          }}
        />
        <p className="small muted" role="status">
          {paying
            ? "If your wallet asks, answer there. The payment may then take half a minute to settle."
            : "Your wallet signs one transfer of exactly this amount to the treasury. It needs no ETH."}
        </p>
        {unanswered.map((amount) => (
          <Notice key={amount} tone="warn" title={`A top-up of ${formatUsdc(amount)} USDC got no answer`}>
            It may have gone through. Paying the same amount now finishes that one, and cannot charge you
            twice.
          </Notice>
        ))}
      </Form>
    </Dialog>
  );
}
