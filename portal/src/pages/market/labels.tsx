// The small marks that the market's pages share.

import { Star } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { Link } from "wouter";

import { formatTime, plural } from "../../ui/format";
import { Badge, type Tone } from "../../ui/states";
import { TIERS } from "../shared/tiers";
import { listingPath, MARKS } from "./names";

const PURCHASES: Record<Api["PurchaseState"], [string, Tone?]> = {
  awaiting_key: ["Awaiting the key", "warn"],
  held: ["In escrow", "info"],
  disputed: ["Disputed", "bad"],
  paid: ["Complete", "good"],
  refunded: ["Refunded"],
};

export function ListingLink({ id, terms }: { id: string; terms: Api["ListingTerms"] }): ReactNode {
  return (
    <Link href={listingPath(id)} className="market-title">
      <bdi>{terms.title}</bdi>
    </Link>
  );
}

export function TierBadge({ tier }: { tier: Api["ReputationTier"] }): ReactNode {
  return (
    <Badge tone={tier === "sandbox" || tier === "basic" ? undefined : "good"}>{TIERS[tier]} seller</Badge>
  );
}

export function Stars({ rating }: { rating: Api["Rating"] }): ReactNode {
  const mean = MARKS.reduce((sum, mark) => sum + rating[mark], 0) / MARKS.length;
  return (
    <span className="market-stars">
      <Star aria-hidden /> {mean.toFixed(1)}
      <span className="unseen"> of 5</span> ({plural(rating.reviews, "review")})
    </span>
  );
}

/** Where a purchase's money is, and until when. */
export function Standing({ purchase }: { purchase: Api["Purchase"] }): ReactNode {
  const { state, due_at, refund_reason } = purchase;
  const [name, tone] = PURCHASES[state];
  const note = {
    awaiting_key: `Refunded unless it comes by ${formatTime(due_at)}`,
    held: `Until ${formatTime(due_at)}`,
    disputed: <Link href="/market/disputes">Until a ruling</Link>,
    paid: null,
    refunded: refund_reason && `Because ${refund_reason}`,
  }[state];
  return (
    <>
      <Badge tone={tone}>{name}</Badge>
      {note && <div className="small muted">{note}</div>}
    </>
  );
}
