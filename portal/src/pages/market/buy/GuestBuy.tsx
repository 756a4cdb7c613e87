// Buying without signing in.

import { Wallet as WalletIcon } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { Link } from "wouter";

import { SERVER_URL, useServerInfo } from "../../../app/context";
import type { Api } from "../../../styx/api";
import { purchaseOrder } from "../../../styx/market/buy";
import { guestOf } from "../../../styx/market/guest";
import { place, unansweredOrder } from "../../../styx/market/orders";
import { formatUsdc } from "../../../styx/money";
import { watchWallets, type Wallet } from "../../../styx/wallets";
import { Choice } from "../../../ui/Choice";
import { Dialog } from "../../../ui/Dialog";
import { Form } from "../../../ui/forms";
import { Facts } from "../../../ui/layout";
import { Empty, Notice } from "../../../ui/states";
import { networkName, WholeAddress } from "../../billing/Terms";
import { DownloadButton } from "../DownloadButton";
import { listingPath } from "../names";
import { useQuote } from "./useQuote";

export function GuestBuy({ listing }: { listing: Api["Listing"] }): ReactNode {
  const [[isOpen, setOpen], [access, setAccess]] = [useState(false), useState<Api["Access"] | null>(null)];
  const signIn = <Link href={`${listingPath(listing.id)}/sign-in`}>Sign in</Link>;
  if (access) {
    return (
      <>
        <Notice tone="good" title="It is yours">
          <p>{signIn} with the same wallet to download it later, review it or dispute it.</p>
        </Notice>
        <DownloadButton className="primary" terms={listing} access={() => Promise.resolve(access)} />
      </>
    );
  }
  if (listing.state !== "listed" && !isOpen)
    return <p className="small muted">{signIn} to download it, if you bought it.</p>;
  if (listing.delivery === "direct") return <NeedsKeys listing={listing} />;
  return (
    <>
      <button type="button" className="primary" onClick={() => setOpen(true)}>
        Buy with a wallet
      </button>
      <p className="small muted">{signIn} to pay from credit, or if you have bought it before.</p>
      {isOpen && (
        <Checkout listing={listing} signIn={signIn} onPaid={setAccess} onClose={() => setOpen(false)} />
      )}
    </>
  );
}

export function NeedsKeys({ listing }: { listing: Api["Listing"] }): ReactNode {
  return (
    <>
      <Notice tone="info">
        A direct delivery is made to your account&apos;s keys, so it needs an account, unlocked.
      </Notice>
      <Link href={`${listingPath(listing.id)}/unlock`} className="button primary">
        Unlock to buy
      </Link>
    </>
  );
}

interface CheckoutProps {
  listing: Api["Listing"];
  signIn: ReactNode;
  onPaid: (access: Api["Access"]) => void;
  onClose: () => void;
}

function Checkout({ listing, signIn, onPaid, onClose }: CheckoutProps): ReactNode {
  const [{ price, setPrice, explain }, info] = [useQuote(listing), useServerInfo().data];
  const [wallets, setWallets] = useState<Wallet[]>([]);
  const [chosen, choose] = useState("");
  const [isUnanswered, setUnanswered] = useState(false);
  useEffect(() => watchWallets(setWallets), []);
  const wallet = wallets.find((one) => one.info.uuid === chosen) ?? wallets[0];
  if (!wallet || !info || !isSecureContext) {
    return (
      <Dialog title="Buy this listing" onClose={onClose}>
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
    const order = purchaseOrder(guest.http, listing, price, null);
    // Until the wallet has named its address, an earlier try of its own cannot be known.
    const earlier = unansweredOrder(guest, order.name);
    if (earlier && earlier.price !== price) {
      setPrice(earlier.price);
      setUnanswered(true);
      return;
    }
    try {
      onPaid(await place(guest, order, "wallet"));
    } catch (error) {
      setUnanswered(unansweredOrder(guest, order.name) !== null);
      await explain(error);
      throw error;
    }
  };
  return (
    <Dialog title="Buy this listing" onClose={onClose}>
      <Form submit={`Pay ${formatUsdc(price)} USDC`} action={action} onCancel={onClose}>
        <Facts
          items={{
            Listing: <bdi>{listing.title}</bdi>,
            Network: networkName(info),
            Treasury: info.pay_to && <WholeAddress value={info.pay_to} />,
          }}
        />
        <fieldset className="stack tight" disabled={isUnanswered}>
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
        {isUnanswered && (
          <Notice tone="warn" title="Your last try got no answer">
            It may have gone through. Paying now finishes that one, and cannot charge you twice.
          </Notice>
        )}
      </Form>
    </Dialog>
  );
}
