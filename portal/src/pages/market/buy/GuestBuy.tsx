// Buying without signing in.

import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { purchaseOrder } from "styx-client/internal/market/buy";
import { Link } from "wouter";

import { Notice } from "../../../ui/states";
import { GuestPayDialog } from "../../shared/GuestPayDialog";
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

function Checkout({ listing, ...rest }: CheckoutProps): ReactNode {
  const { price, explain } = useQuote(listing);
  return (
    <GuestPayDialog
      title="Buy this listing"
      facts={{ Listing: <bdi>{listing.title}</bdi> }}
      price={price}
      orderOf={(http, price) => purchaseOrder(http, listing, price, null)}
      explain={explain}
      {...rest}
    />
  );
}
