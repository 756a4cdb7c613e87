import { useState, type ReactNode } from "react";
import { formatUsdc } from "styx-client/internal/money";
import { place, unansweredOrder, type Order } from "styx-client/internal/orders";
import type { Means } from "styx-client/internal/pay";

import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/forms";
import { Notice } from "../../ui/states";
import { useCredit, useSession } from "../../visit/context";
import { PayFrom } from "./PayFrom";
import { useChanged } from "./queries";

interface Props<T> {
  title: string;
  order: Order<T>;
  /** Throws if what was typed cannot be sent. */
  check?: () => unknown;
  /** What it throws is shown in place of the error that it is given. */
  explain?: (error: unknown) => Promise<void>;
  onPaid: (result: T) => void;
  onClose: () => void;
  children: ReactNode;
}

/** Pays for an order, from credit or from the wallet of whoever is signed in. */
export function PayDialog<T>({
  title,
  order,
  check,
  explain,
  onPaid,
  onClose,
  children,
}: Props<T>): ReactNode {
  const [session, credit, changed] = [useSession(), useCredit().data, useChanged()];
  const [unanswered, setUnanswered] = useState(() => unansweredOrder(session, order.name));
  const [chosen, choose] = useState<Means | null>(unanswered?.means ?? null);
  const price = unanswered?.price ?? order.price;
  const means = chosen ?? (session.wallet && (credit ?? 0n) < price ? "wallet" : "credit");

  const action = async () => {
    if (!unanswered) check?.();
    // The credit may change under a retry, and the means must not change with it unseen.
    choose(means);
    try {
      onPaid(await place(session, order, means));
      changed();
      onClose();
    } catch (error) {
      setUnanswered(unansweredOrder(session, order.name));
      await explain?.(error);
      throw error;
    }
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form submit={price > 0n ? `Pay ${formatUsdc(price)} USDC` : "Pay"} action={action} onCancel={onClose}>
        {unanswered ? (
          <Notice tone="warn" title="Your last try got no answer">
            It may have gone through. Paying now finishes that one, and cannot charge you twice.
          </Notice>
        ) : (
          children
        )}
        <PayFrom price={price} means={means} onChoose={choose} disabled={unanswered !== null} />
      </Form>
    </Dialog>
  );
}
