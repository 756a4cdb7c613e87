import { Tag } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";

import { Dialog } from "../../../ui/Dialog";
import { formatCount } from "../../../ui/format";
import { Form } from "../../../ui/forms";
import { Card } from "../../../ui/layout";
import { Badge, Empty, Loaded, type Tone } from "../../../ui/states";
import { More, Table } from "../../../ui/Table";
import { toast } from "../../../ui/toast";
import { Money } from "../../../ui/values";
import { useSession } from "../../../visit/context";
import { useChanged } from "../../shared/queries";
import { ListingLink } from "../labels";
import { useStock } from "../queries";

type Listing = Api["Listing"];

const STATES: Record<Api["ListingState"], [string, Tone?]> = {
  draft: ["Not uploaded", "warn"],
  listed: ["For sale", "good"],
  delisted: ["Delisted"],
  taken_down: ["Taken down", "bad"],
};

export function Stock({ figures }: { figures: Api["ListingSales"][] }): ReactNode {
  const [stock, [ending, end]] = [useStock(), useState<Listing | null>(null)];
  const count =
    (name: "sales" | "accesses") =>
    ({ id }: Listing) => {
      const sold = figures.find((one) => one.id === id);
      return sold ? formatCount(sold[name]) : "–";
    };
  return (
    <Card title="Your listings">
      <Loaded query={stock}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty icon={Tag} title="You have listed nothing yet">
              <p>
                Sell a file here. A golem sells its entries or its Death Archive with{" "}
                <code>golem market sell</code>.
              </p>
            </Empty>
          ) : (
            <Table
              caption="Your listings"
              rows={rows}
              rowKey={({ id }) => id}
              columns={[
                {
                  heading: "Listing",
                  cell: (listing) => (
                    <>
                      {listing.state === "draft" ? (
                        <bdi>{listing.title}</bdi>
                      ) : (
                        <ListingLink id={listing.id} terms={listing} />
                      )}{" "}
                      {listing.tier_name && <span className="small muted">{listing.tier_name} tier</span>}
                    </>
                  ),
                },
                {
                  heading: "State",
                  cell: ({ state }) => <Badge tone={STATES[state][1]}>{STATES[state][0]}</Badge>,
                },
                { heading: "Sales", end: true, cell: count("sales") },
                { heading: "Downloads", end: true, cell: count("accesses") },
                { heading: "Price", end: true, cell: ({ price }) => <Money amount={price} /> },
                {
                  heading: "Actions",
                  end: true,
                  unheaded: true,
                  cell: (listing) =>
                    listing.state === "listed" && (
                      <button type="button" className="small danger" onClick={() => end(listing)}>
                        Delist
                      </button>
                    ),
                },
              ]}
            />
          )
        }
      </Loaded>
      <More query={stock} />
      {ending && <Delist listing={ending} onClose={() => end(null)} />}
    </Card>
  );
}

function Delist({ listing, onClose }: { listing: Listing; onClose: () => void }): ReactNode {
  const [{ http }, changed] = [useSession(), useChanged()];
  const action = async () => {
    await http.DELETE("/v1/styx/marketplace/listings/{listing}", {
      params: { path: { listing: listing.id } },
    });
    toast("It is no longer for sale.");
    onClose();
    changed();
  };
  return (
    <Dialog title="End this sale" onClose={onClose}>
      <Form danger submit="Delist it" action={action} onCancel={onClose}>
        <p>
          <strong>
            <bdi>{listing.title}</bdi>
          </strong>
          {!listing.tier_of && ", with any tiers of it,"} will not be for sale again. Its buyers can download
          it for 30 days more.
        </p>
      </Form>
    </Dialog>
  );
}
