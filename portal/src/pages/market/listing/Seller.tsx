import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { Link } from "wouter";

import { formatCount } from "../../../ui/format";
import { Card, Facts } from "../../../ui/layout";
import { Address, Money } from "../../../ui/values";
import { browsePath } from "../browse/filter";
import { TierBadge } from "../labels";

export function Seller({ listing: { seller, bond } }: { listing: Api["Listing"] }): ReactNode {
  return (
    <Card title="Seller" actions={<TierBadge tier={seller.tier} />}>
      <Facts
        items={{
          Owner: <Address value={seller.owner} what="the seller's address" />,
          Bond: bond === "0" ? "None" : <Money amount={bond} />,
          ...recordOf(seller),
        }}
      />
      <Link href={browsePath({ seller: seller.owner })}>All by this seller</Link>
    </Card>
  );
}

/** A reputation, as facts. */
export function recordOf({
  score,
  performance,
  content,
  safety,
}: Api["Reputation"]): Record<string, ReactNode> {
  const share = (value: number) => `${Math.round(value * 100)} of 100`;
  return {
    Score: formatCount(score),
    Performance: share(performance),
    Content: share(content),
    Safety: share(safety),
  };
}
