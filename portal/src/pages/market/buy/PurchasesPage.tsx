import { ShoppingBag } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { Link } from "wouter";

import { formatTime } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Empty, Loaded } from "../../../ui/states";
import { More, Table } from "../../../ui/Table";
import { Money } from "../../../ui/values";
import { useSession } from "../../../visit/context";
import { Frame } from "../Frame";
import { ListingLink, Standing } from "../labels";
import { usePurchases } from "../queries";
import { Collect } from "./Collect";
import { DisputeDialog } from "./DisputeDialog";
import { ReviewDialog } from "./ReviewDialog";

type Purchase = Api["Purchase"];

function canReview({ own, reviewed, state }: Purchase): boolean {
  return !own && !reviewed && state !== "awaiting_key" && state !== "refunded";
}

function canDispute(
  { own, dispute, state, price, due_at }: Purchase,
  market: Api["MarketInfo"],
  now: number,
): boolean {
  return (
    !own &&
    !dispute &&
    state === "held" &&
    BigInt(price) >= BigInt(market.escrow_from) &&
    now < Date.parse(due_at)
  );
}

export function PurchasesPage({ market }: { market: Api["MarketInfo"] }): ReactNode {
  const [session, purchases] = [useSession(), usePurchases()];
  const [[reviewed, review], [disputed, dispute]] = [
    useState<Purchase | null>(null),
    useState<Purchase | null>(null),
  ];
  const actions = (purchase: Purchase) => (
    <div className="row end">
      <Collect className="small" purchase={purchase} terms={purchase.terms} />
      {canReview(purchase) && (
        <button type="button" className="small" onClick={() => review(purchase)}>
          Review
        </button>
      )}
      {canDispute(purchase, market, session.now()) && (
        <button type="button" className="small danger" onClick={() => dispute(purchase)}>
          Dispute
        </button>
      )}
    </div>
  );
  return (
    <Frame title="Purchases" lead="What you and your golems have bought. Downloading it again is free.">
      <Card>
        <Loaded query={purchases}>
          {(rows) =>
            rows.length === 0 ? (
              <Empty icon={ShoppingBag} title="You have bought nothing yet">
                <Link href="/market">See what is for sale</Link>
              </Empty>
            ) : (
              <Table
                caption="Your purchases"
                rows={rows}
                rowKey={({ id }) => id}
                columns={[
                  {
                    heading: "Listing",
                    cell: ({ listing, terms }) => <ListingLink id={listing} terms={terms} />,
                  },
                  {
                    heading: "Bought",
                    cell: ({ created_at }) => (
                      <span className="figure">{formatTime(created_at, "date")}</span>
                    ),
                  },
                  { heading: "State", cell: (purchase) => <Standing purchase={purchase} /> },
                  { heading: "Price", end: true, cell: ({ price }) => <Money amount={price} /> },
                  { heading: "Actions", end: true, unheaded: true, cell: actions },
                ]}
              />
            )
          }
        </Loaded>
        <More query={purchases} />
      </Card>
      {reviewed && <ReviewDialog purchase={reviewed} onClose={() => review(null)} />}
      {disputed && (
        <DisputeDialog purchase={disputed} fee={BigInt(market.dispute_fee)} onClose={() => dispute(null)} />
      )}
    </Frame>
  );
}
