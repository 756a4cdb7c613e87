// A listing's price and terms, and the way to buy it.

import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { formatUsdc } from "styx-client/internal/money";
import { Link } from "wouter";

import { formatBytes } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Money } from "../../../ui/values";
import { useDoor } from "../../../visit/context";
import { GuestBuy } from "../buy/GuestBuy";
import { OwnerBuy } from "../buy/OwnerBuy";
import { decays, listingPath } from "../names";

export function Offer({
  listing,
  market,
}: {
  listing: Api["Listing"];
  market: Api["MarketInfo"];
}): ReactNode {
  const { visit } = useDoor();
  const { state, price, base_price, delivery, tiers } = listing;
  const isListed = state === "listed";
  return (
    <Card title={isListed ? "Price" : "No longer for sale"}>
      {isListed && (
        <div className="stack tight">
          <strong className="market-price large">
            <Money amount={price} />
          </strong>
          {decays(listing) && (
            <p className="small muted">
              The price falls with age, from a base of {formatUsdc(base_price)} USDC to a twentieth of that.
              The seller’s reputation moves it too.
            </p>
          )}
        </div>
      )}
      {visit ? <OwnerBuy listing={listing} /> : <GuestBuy listing={listing} />}
      {isListed && (
        <p className="small muted">
          {delivery === "direct"
            ? "The server cannot read it. The seller hands you the key within a day, or you are refunded. "
            : "You can download it at once, and the server has checked its hash. "}
          {BigInt(price) >= BigInt(market.escrow_from)
            ? `Your payment is held for ${market.escrow_days} days, in which you can dispute it.`
            : `A sale under ${formatUsdc(market.escrow_from)} USDC is final.`}
        </p>
      )}
      {tiers.length > 0 && (
        <div className="stack tight market-details">
          <h3>Other tiers</h3>
          {tiers.map(({ id, name, size, price }) => (
            <div key={id} className="row spread">
              <span>
                <Link href={listingPath(id)}>{name}</Link>{" "}
                <span className="small muted">{formatBytes(size)}</span>
              </span>
              <Money amount={price} />
            </div>
          ))}
        </div>
      )}
    </Card>
  );
}
