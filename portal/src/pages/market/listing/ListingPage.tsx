import { useQuery } from "@tanstack/react-query";
import { ChevronLeft, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { hasCode } from "styx-client/internal/errors";
import { fetchListing } from "styx-client/internal/market/buy";
import { Link } from "wouter";

import { formatBytes, formatTime, plural } from "../../../ui/format";
import { Card, Facts, Page } from "../../../ui/layout";
import { Empty, Loaded, Notice } from "../../../ui/states";
import { CopyButton, Written } from "../../../ui/values";
import { useDoor } from "../../../visit/context";
import { publicHttp } from "../../shared/queries";
import { browsePath } from "../browse/filter";
import { KINDS } from "../names";
import { Offer } from "./Offer";
import { Reviews } from "./Reviews";
import { Seller } from "./Seller";
import { TakeDown } from "./TakeDown";

/** A quote holds for four minutes, and a price stands still for one. */
const QUOTE_POLL_MS = 60_000;

interface Props {
  id: string;
  market: Api["MarketInfo"];
  /** The route of the search that led here. */
  list: string;
}

export function ListingPage({ id, market, list }: Props): ReactNode {
  const query = useQuery({
    queryKey: ["market", "listing", id],
    queryFn: () => fetchListing(publicHttp, id),
    refetchInterval: ({ state }) => (state.data?.state === "listed" ? QUOTE_POLL_MS : false),
  });
  return (
    <div className="stack market-listing">
      <Link href={list} className="back">
        <ChevronLeft aria-hidden /> All listings
      </Link>
      {hasCode(query.error, "not_found", "invalid_request") ? (
        <Page title="Not found">
          <Empty icon={SearchX} title="There is no such listing" />
        </Page>
      ) : (
        <Loaded query={query}>{(listing) => <Shown listing={listing} market={market} />}</Loaded>
      )}
    </div>
  );
}

function Shown({ listing, market }: { listing: Api["Listing"]; market: Api["MarketInfo"] }): ReactNode {
  const isOperator = useDoor().visit?.session.granted.operator;
  const { kind = "file", state, tier_name, listed_at } = listing;
  const lead = `${tier_name ? `${tier_name} tier · ` : ""}${KINDS[kind]} · Listed ${formatTime(listed_at, "date")}`;
  if (state === "taken_down") {
    return (
      <Page title={listing.title} lead={lead}>
        <Notice tone="bad" title="The operator took this listing down">
          <Written>{listing.takedown_reason ?? ""}</Written>
        </Notice>
      </Page>
    );
  }
  return (
    <Page title={listing.title} lead={lead} actions={isOperator && <TakeDown listing={listing} />}>
      <div className="market-split">
        <Card title="Preview">
          {listing.preview ? (
            <Written>{listing.preview}</Written>
          ) : (
            <p className="muted">The seller gave none.</p>
          )}
          <Details listing={listing} />
        </Card>
        <div className="stack market-side">
          <Offer listing={listing} market={market} />
          <Seller listing={listing} />
        </div>
        <Reviews listing={listing} />
      </div>
    </Page>
  );
}

function Details({ listing }: { listing: Api["Listing"] }): ReactNode {
  const { file_name, size, content_sha256, domain, tags = [], sales } = listing;
  return (
    <div className="market-details">
      <Facts
        items={{
          File: file_name && <bdi>{file_name}</bdi>,
          Size: formatBytes(size),
          Domain: domain && <Link href={browsePath({ domain })}>{domain}</Link>,
          Tags: tags.length > 0 && (
            <span className="row">
              {[...new Set(tags)].map((tag) => (
                <Link key={tag} href={browsePath({ tag })}>
                  {tag}
                </Link>
              ))}
            </span>
          ),
          "SHA-256": (
            <span className="market-hash">
              <code>{content_sha256.slice(2)}</code>
              <CopyButton text={content_sha256.slice(2)} what="the hash" />
            </span>
          ),
          Sold: sales > 0 && plural(sales, "time"),
        }}
      />
    </div>
  );
}
