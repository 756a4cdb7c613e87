import { KeyRound, ReceiptText } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";
import { deliver } from "styx-client/internal/market/sell";
import { Link } from "wouter";

import { formatTime, plural } from "../../../ui/format";
import { useAction } from "../../../ui/forms";
import { Card } from "../../../ui/layout";
import { Empty, Loaded, Notice, Problem, Spinner } from "../../../ui/states";
import { More, Table } from "../../../ui/Table";
import { toast } from "../../../ui/toast";
import { Address, Money } from "../../../ui/values";
import { useVisit } from "../../../visit/context";
import { useChanged, usePages } from "../../shared/queries";
import { ListingLink, Standing } from "../labels";

const SALES_A_PAGE = 10;

function useSales(state?: Api["PurchaseState"]) {
  const { http } = useVisit().session;
  const limit = state ? undefined : SALES_A_PAGE;
  return usePages(["market", "sales", state], (cursor) =>
    body(http.GET("/v1/styx/marketplace/sales", { params: { query: { state, cursor, limit } } })),
  );
}

export function Sales(): ReactNode {
  const sales = useSales();
  return (
    <Card title="Sales">
      <Waiting />
      <Disputed />
      <Loaded query={sales}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty icon={ReceiptText} title="Nothing is sold yet" />
          ) : (
            <Table
              caption="Your sales"
              rows={rows}
              rowKey={({ id }) => id}
              columns={[
                {
                  heading: "Listing",
                  cell: ({ listing, terms }) => <ListingLink id={listing} terms={terms} />,
                },
                {
                  heading: "Sold",
                  cell: ({ created_at }) => <span className="figure">{formatTime(created_at, "date")}</span>,
                },
                {
                  heading: "Buyer",
                  cell: ({ buyer, own }) =>
                    own ? "You" : <Address value={buyer} what="the buyer's address" />,
                },
                { heading: "State", cell: (sale) => <Standing purchase={sale} /> },
                {
                  heading: "Your share",
                  end: true,
                  cell: ({ price, commission, state }) =>
                    state === "refunded" ? "–" : <Money amount={BigInt(price) - BigInt(commission)} />,
                },
              ]}
            />
          )
        }
      </Loaded>
      <More query={sales} />
    </Card>
  );
}

/** They are asked for apart from the list, in which one might be on a later page. */
function Waiting(): ReactNode {
  const [{ session, account }, changed, waiting = []] = [
    useVisit(),
    useChanged(),
    useSales("awaiting_key").data,
  ];
  const { run, pending, error } = useAction(async () => {
    if (account instanceof Error) throw account;
    // One that cannot be delivered must not hold up the others.
    const faults: unknown[] = [];
    for (const sale of waiting)
      await deliver(session, account, sale).catch((fault: unknown) => faults.push(fault));
    changed();
    if (faults.length > 0) throw faults[0];
    toast(`Delivered ${plural(waiting.length, "key")}.`);
  });
  return (
    <>
      {waiting.length > 0 && (
        <Notice tone="warn" title={`${plural(waiting.length, "buyer waits", "buyers wait")} for a key`}>
          <p>
            A direct sale is refunded unless its key is delivered within a day. A running golem does that by
            itself.
          </p>
          {account instanceof Error ? (
            <p>
              It needs your keys, which are <Link href="/account">not at hand</Link>.
            </p>
          ) : (
            <button type="button" className="small" aria-disabled={pending} onClick={() => run()}>
              {pending ? <Spinner /> : <KeyRound aria-hidden />} Deliver
            </button>
          )}
        </Notice>
      )}
      {error && <Problem error={error} title="A key was not delivered" />}
    </>
  );
}

function Disputed(): ReactNode {
  const count = useSales("disputed").data?.length ?? 0;
  return (
    count > 0 && (
      <Notice tone="warn" title={`${plural(count, "sale is", "sales are")} disputed`}>
        <Link href="/market/disputes">Read the claim, and answer it</Link>
      </Notice>
    )
  );
}
