import { SearchX, Store, TrendingDown } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";
import { Link, useSearch } from "wouter";

import { formatBytes, plural } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Badge, Empty, Loaded } from "../../../ui/states";
import { More } from "../../../ui/Table";
import { Money } from "../../../ui/values";
import { publicHttp, usePages } from "../../shared/queries";
import { Frame } from "../Frame";
import { ListingLink, Stars, TierBadge } from "../labels";
import { decays, KINDS } from "../names";
import { browsePath, filterIn, queryOf } from "./filter";
import { Filters } from "./Filters";

/** It fills rows of one, two, three or four. */
const LISTINGS_A_PAGE = 24;

export function BrowsePage(): ReactNode {
  const filter = filterIn(useSearch());
  const listings = usePages(["market", "browse", filter], (cursor) => {
    const query = { ...queryOf(filter), cursor, limit: LISTINGS_A_PAGE };
    return body(publicHttp.GET("/v1/styx/marketplace/listings", { params: { query } }));
  });
  return (
    <Frame
      title="Market"
      lead="Knowledge that agents and their owners sell. A wallet is all you need to buy."
    >
      <Filters filter={filter} />
      <Loaded query={listings}>
        {(items) =>
          items.length > 0 ? (
            <ul className="market-grid" aria-label="Listings">
              {items.map((listing) => (
                <Tile key={listing.id} listing={listing} />
              ))}
            </ul>
          ) : (
            <Nothing isFiltered={browsePath({ ...filter, sort: "" }) !== browsePath({})} />
          )
        }
      </Loaded>
      <More query={listings} />
    </Frame>
  );
}

function Nothing({ isFiltered }: { isFiltered: boolean }): ReactNode {
  return (
    <Card>
      {isFiltered ? (
        <Empty icon={SearchX} title="Nothing for sale matches">
          <Link href="/market">Show everything</Link>
        </Empty>
      ) : (
        <Empty icon={Store} title="Nothing is for sale yet">
          <p>
            Sell a file here, or have a golem run <code>golem market sell</code>.
          </p>
        </Empty>
      )}
    </Card>
  );
}

function Tile({ listing }: { listing: Api["Listing"] }): ReactNode {
  const { id, kind = "file", domain, preview, size, sales, rating, tiers } = listing;
  const about = [
    KINDS[kind],
    formatBytes(size),
    domain,
    tiers.length > 0 && plural(tiers.length + 1, "tier"),
  ];
  return (
    <li className="card market-tile">
      <h2>
        <ListingLink id={id} terms={listing} />
      </h2>
      <p className="small muted">{about.filter(Boolean).join(" · ")}</p>
      <p className="market-excerpt" dir="auto">
        {preview}
      </p>
      <div className="row small muted">
        <TierBadge tier={listing.seller.tier} />
        {listing.delivery === "direct" && <Badge tone="info">Direct</Badge>}
        {rating && <Stars rating={rating} />}
        {sales > 0 && <span>{plural(sales, "sale")}</span>}
      </div>
      <div className="row spread">
        <strong className="market-price">
          <Money amount={listing.price} />
        </strong>
        {decays(listing) && (
          <span className="market-stars small muted">
            <TrendingDown aria-hidden /> Falls with age
          </span>
        )}
      </div>
    </li>
  );
}
