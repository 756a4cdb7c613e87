import { useEffect, useRef, useState, type ReactNode } from "react";
import {
  Cashier,
  checkWithdrawable,
  MIN_WITHDRAWAL,
  parseDestination,
  type Transfer,
} from "styx-client/internal/credit";
import { formatUsdc, parseUsdc } from "styx-client/internal/money";
import { getAddress } from "viem";

import { Dialog } from "../../ui/Dialog";
import { Form, Input } from "../../ui/forms";
import { Facts } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { toast } from "../../ui/toast";
import { Money } from "../../ui/values";
import { useSession } from "../../visit/context";
import { networkName, WholeAddress } from "../shared/Terms";
import { useRefresh } from "./queries";

interface Props {
  credit: bigint;
  /** The address of the owner's wallet. */
  own: string;
  onClose: () => void;
}

export function Withdraw({ credit, own, onClose }: Props): ReactNode {
  const { info } = useSession();
  const [[amount, setAmount], [to, setTo]] = [useState(""), useState<string>(getAddress(own))];
  const [step, setStep] = useState<Transfer | "fill" | "mend">("fill");
  const review = () => {
    const micros = parseUsdc(amount);
    checkWithdrawable(micros, credit);
    setStep({ amount: micros, to: parseDestination(to, info) });
  };
  return (
    <Dialog title="Withdraw" onClose={onClose}>
      {typeof step === "object" ? (
        <Review transfer={step} own={own} onBack={() => setStep("mend")} onClose={onClose} />
      ) : (
        <Form submit="Review" action={review} onCancel={onClose}>
          <div className="withdraw-amount">
            <Input
              label="Amount in USDC"
              inputMode="decimal"
              autoFocus={step === "mend"}
              value={amount}
              onChange={setAmount}
              hint={`Your credit is ${formatUsdc(credit)} USDC. The least is ${formatUsdc(MIN_WITHDRAWAL)}.`}
            />
            <button type="button" onClick={() => setAmount(formatUsdc(credit))}>
              All
            </button>
          </div>
          <Input
            label="Send to"
            className="mono"
            value={to}
            onChange={setTo}
            hint={
              to.trim().toLowerCase() === own
                ? "This is your wallet."
                : "An address that can take USDC on this network."
            }
          />
        </Form>
      )}
    </Dialog>
  );
}

function Review({
  transfer,
  own,
  onBack,
  onClose,
}: Omit<Props, "credit"> & { transfer: Transfer; onBack: () => void }): ReactNode {
  const [session, refresh, summary] = [useSession(), useRefresh(), useRef<HTMLDivElement>(null)];
  const cashier = Cashier.of(session);
  const [unanswered, setUnanswered] = useState(cashier.isUnanswered(transfer));
  // Not the button, or a second Enter would send what nobody has read.
  useEffect(() => summary.current?.focus(), [summary]);
  const send = async () => {
    try {
      await cashier.withdraw(transfer);
    } finally {
      setUnanswered(cashier.isUnanswered(transfer));
      refresh();
    }
    toast(`Styx has your withdrawal of ${formatUsdc(transfer.amount)} USDC.`);
    onClose();
  };
  return (
    <Form submit={unanswered ? "Send again" : "Sign and withdraw"} action={send} onCancel={onClose}>
      <div ref={summary} tabIndex={-1} role="group" aria-label="What you will sign">
        <Facts
          items={{
            Amount: <Money amount={transfer.amount} />,
            To: <WholeAddress value={transfer.to} />,
            Network: networkName(session.info),
            Fee: "None",
          }}
        />
      </div>
      {transfer.to.toLowerCase() !== own && (
        <Notice tone="warn" title="This is not the wallet that you signed in with">
          Check every character. A transfer cannot be undone.
        </Notice>
      )}
      {unanswered ? (
        <Notice tone="warn" title="This withdrawal got no answer">
          Styx may have taken it. Sending it again cannot withdraw twice.
        </Notice>
      ) : (
        <div>
          <button type="button" className="small" onClick={onBack}>
            Change
          </button>
        </div>
      )}
    </Form>
  );
}
