import { Wallet as WalletIcon } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { guestOf } from "styx-client/internal/guest";
import type { Http } from "styx-client/internal/http";
import { formatUsdc } from "styx-client/internal/money";
import { place, unansweredOrder, type Order } from "styx-client/internal/orders";
import { watchWallets, type Wallet } from "styx-client/internal/wallets";

import { Choice } from "../../ui/Choice";
import { Dialog } from "../../ui/Dialog";
import { Form } from "../../ui/forms";
import { Facts } from "../../ui/layout";
import { Empty, Notice } from "../../ui/states";
import { SERVER_URL, useServerInfo } from "../../visit/context";
import { networkName, WholeAddress } from "./Terms";

interface Props<T> {
  title: string;
  /** What is bought. */
  facts: Record<string, ReactNode>;
  price: bigint;
  orderOf: (http: Http, price: bigint) => Order<T>;
  /** What it throws is shown in place of the error that it is given. */
  explain?: (error: unknown) => Promise<void>;
  /** A link, for someone who has no wallet. */
  signIn: ReactNode;
  onPaid: (result: T) => void;
  onClose: () => void;
}

/** Pays for an order from a browser wallet, without signing in. */
export function GuestPayDialog<T>(props: Props<T>): ReactNode {
  const { title, facts, orderOf, explain, signIn, onPaid, onClose } = props;
  const info = useServerInfo().data;
  const [wallets, setWallets] = useState<Wallet[]>([]);
  const [chosen, choose] = useState("");
  const [unanswered, setUnanswered] = useState<{ price: bigint } | null>(null);
  const { price } = unanswered ?? props;
  useEffect(() => watchWallets(setWallets), []);
  const wallet = wallets.find((one) => one.info.uuid === chosen) ?? wallets[0];
  if (!wallet || !info || !isSecureContext) {
    return (
      <Dialog title={title} onClose={onClose}>
        {isSecureContext ? (
          <Empty icon={WalletIcon} title="This browser has no wallet">
            <p>Install one, or use a private key: {signIn}.</p>
          </Empty>
        ) : (
          <Notice tone="bad" title="This page did not come over HTTPS">
            Anyone on the way could have changed it, so it takes no payment.
          </Notice>
        )}
      </Dialog>
    );
  }
  const action = async () => {
    const guest = await guestOf(SERVER_URL, wallet, info);
    const order = orderOf(guest.http, price);
    // Until the wallet has named its address, an earlier try of its own cannot be known.
    const earlier = unansweredOrder(guest, order.name);
    if (earlier && earlier.price !== price) {
      setUnanswered(earlier);
      return;
    }
    try {
      onPaid(await place(guest, order, "wallet"));
    } catch (error) {
      setUnanswered(unansweredOrder(guest, order.name));
      await explain?.(error);
      throw error;
    }
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form submit={`Pay ${formatUsdc(price)} USDC`} action={action} onCancel={onClose}>
        <Facts
          items={{
            ...facts,
            Network: networkName(info),
            Treasury: info.pay_to && <WholeAddress value={info.pay_to} />,
          }}
        />
        <fieldset className="stack tight" disabled={unanswered !== null}>
          <legend>Pay from</legend>
          {wallets.map((one) => (
            <Choice
              key={one.info.uuid}
              group="wallet"
              title={one.info.name}
              note="by x402"
              checked={one === wallet}
              onChoose={() => choose(one.info.uuid)}
            />
          ))}
        </fieldset>
        <p className="small muted">
          Your wallet signs one transfer of exactly this amount. It needs no ETH, and you need no account.
        </p>
        {unanswered && (
          <Notice tone="warn" title="Your last try got no answer">
            It may have gone through. Paying now finishes that one, and cannot charge you twice.
          </Notice>
        )}
      </Form>
    </Dialog>
  );
}
