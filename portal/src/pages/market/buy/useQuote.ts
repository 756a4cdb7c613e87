import { useState } from "react";

import type { Api } from "../../../styx/api";
import { hasCode, StyxError } from "../../../styx/errors";
import { formatUsdc } from "../../../styx/money";
import { useChanged } from "../../shared/queries";
import { fetchListing } from "../queries";

/** The price that a buyer is shown. It changes only when the server refuses it, and `explain` then says so. */
export function useQuote(listing: Api["Listing"]): {
  price: bigint;
  explain: (error: unknown) => Promise<void>;
} {
  const [[price, setPrice], changed] = [useState(BigInt(listing.price)), useChanged()];
  const explain = async (error: unknown) => {
    if (hasCode(error, "price_changed", "not_for_sale")) changed();
    if (!hasCode(error, "price_changed")) return;
    const now = BigInt((await fetchListing(listing.id)).price);
    setPrice(now);
    const why = `The price is now ${formatUsdc(now)} USDC, not ${formatUsdc(price)}. Nothing was paid.`;
    throw new StyxError("price_changed", why);
  };
  return { price, explain };
}
