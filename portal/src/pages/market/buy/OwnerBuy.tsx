// Buying when signed in, and what was bought already.

import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { purchaseOrder } from "styx-client/internal/market/buy";
import { Link } from "wouter";

import { Facts } from "../../../ui/layout";
import { Loaded, Notice } from "../../../ui/states";
import { toast } from "../../../ui/toast";
import { Money } from "../../../ui/values";
import { useSession } from "../../../visit/context";
import { PayDialog } from "../../shared/PayDialog";
import { Standing } from "../labels";
import { useKeys, usePurchases } from "../queries";
import { Collect } from "./Collect";
import { NeedsKeys } from "./GuestBuy";
import { useQuote } from "./useQuote";

export function OwnerBuy({ listing }: { listing: Api["Listing"] }): ReactNode {
  const [{ owner, wallet }, keys, purchases] = [useSession(), useKeys(), usePurchases(listing.id)];
  const [isOpen, setOpen] = useState(false);
  const offer = (items: Api["Purchase"][]) => {
    const purchase = items.find(({ state }) => state !== "refunded");
    if (purchase) {
      return (
        <>
          <Notice tone="good" title="It is yours">
            <div>
              <Standing purchase={purchase} />
            </div>
            <Link href="/market/purchases">Your purchases</Link>
          </Notice>
          <Collect className="primary" purchase={purchase} terms={listing} />
        </>
      );
    }
    if (listing.state !== "listed") return null;
    if (!wallet) {
      return (
        <Notice tone="warn" title="Sign in with your wallet to buy">
          A recovery code cannot pay a seller, so that a leaked one cannot take your credit out.
        </Notice>
      );
    }
    if (listing.delivery === "direct" && !keys()) return <NeedsKeys listing={listing} />;
    return (
      <>
        <button type="button" className="primary" onClick={() => setOpen(true)}>
          Buy
        </button>
        {listing.seller.owner === owner && (
          <p className="small muted">
            This is <Link href="/market/selling">your listing</Link>. Buying it costs the commission, and
            earns no reputation.
          </p>
        )}
      </>
    );
  };
  return (
    <>
      <Loaded query={purchases}>{offer}</Loaded>
      {isOpen && <Checkout listing={listing} onClose={() => setOpen(false)} />}
    </>
  );
}

function Checkout({ listing, onClose }: { listing: Api["Listing"]; onClose: () => void }): ReactNode {
  const [{ http }, keys, { price, explain }] = [useSession(), useKeys(), useQuote(listing)];
  const onPaid = ({ purchase }: Api["Access"]) =>
    toast(purchase.state === "awaiting_key" ? "Bought. The seller has a day to deliver its key." : "Bought.");
  return (
    <PayDialog
      title="Buy this listing"
      order={purchaseOrder(http, listing, price, keys())}
      explain={explain}
      onPaid={onPaid}
      onClose={onClose}
    >
      <Facts items={{ Listing: <bdi>{listing.title}</bdi>, Price: <Money amount={price} /> }} />
    </PayDialog>
  );
}
