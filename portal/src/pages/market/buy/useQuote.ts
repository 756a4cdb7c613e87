import { useState } from "react";
import type { Api } from "styx-client/internal/api";
import { hasCode, StyxError } from "styx-client/internal/errors";
import { fetchListing } from "styx-client/internal/market/buy";
import { formatUsdc } from "styx-client/internal/money";

import { publicHttp, useChanged } from "../../shared/queries";

/** The price that a buyer is shown. It changes only when the server refuses it, and `explain` then says so. */
export function useQuote(listing: Api["Listing"]): {
  price: bigint;
  explain: (error: unknown) => Promise<void>;
} {
  const [[price, setPrice], changed] = [useState(BigInt(listing.price)), useChanged()];
  const explain = async (error: unknown) => {
    if (hasCode(error, "price_changed", "not_for_sale")) changed();
    if (!hasCode(error, "price_changed")) return;
    const now = BigInt((await fetchListing(publicHttp, listing.id)).price);
    setPrice(now);
    const why = `The price is now ${formatUsdc(now)} USDC, not ${formatUsdc(price)}. Nothing was paid.`;
    throw new StyxError("price_changed", why);
  };
  return { price, explain };
}
