import { Scale } from "lucide-react";
import type { ReactNode } from "react";
import { hasCode } from "styx-client/internal/errors";
import { body } from "styx-client/internal/http";

import { Card } from "../../../ui/layout";
import { Empty, Loaded } from "../../../ui/states";
import { More } from "../../../ui/Table";
import { useSession } from "../../../visit/context";
import { usePages } from "../../shared/queries";
import { Frame } from "../Frame";
import { DisputeCard } from "./DisputeCard";

export function DisputesPage(): ReactNode {
  return (
    <Frame title="Disputes" lead="A buyer makes a claim, the seller answers, and an arbiter rules.">
      <Disputes toDecide title="To decide" blank="No dispute waits for a ruling" />
      <Disputes toDecide={false} title="Yours" blank="You are a party to no dispute" />
    </Frame>
  );
}

function Disputes({
  toDecide,
  title,
  blank,
}: {
  toDecide: boolean;
  title: string;
  blank: string;
}): ReactNode {
  const { http } = useSession();
  const disputes = usePages(["market", "disputes", toDecide], (cursor) =>
    body(http.GET("/v1/styx/marketplace/disputes", { params: { query: { to_decide: toDecide, cursor } } })),
  );
  // Only the server knows who is an arbiter.
  if (toDecide && (disputes.isPending || hasCode(disputes.error, "forbidden"))) return null;
  return (
    <section className="stack" aria-label={title}>
      <h2>{title}</h2>
      <Loaded query={disputes}>
        {(items) =>
          items.length === 0 ? (
            <Card>
              <Empty icon={Scale} title={blank} />
            </Card>
          ) : (
            items.map((dispute) => (
              <DisputeCard key={dispute.purchase.id} dispute={dispute} toDecide={toDecide} />
            ))
          )
        }
      </Loaded>
      <More query={disputes} />
    </section>
  );
}
