import "./market.css";

import { Gift } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Redirect, Route, Switch, useRoute, useSearch } from "wouter";

import { Card, Page } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { Needs } from "../sign-in/Needs";
import { BrowsePage } from "./browse/BrowsePage";
import { PurchasesPage } from "./buy/PurchasesPage";
import { DisputesPage } from "./disputes/DisputesPage";
import { ListingPage } from "./listing/ListingPage";
import { listingPath } from "./names";
import { useMarketInfo } from "./queries";
import { SellingPage } from "./sell/SellingPage";
import { SellPage } from "./sell/SellPage";

export default function MarketSection(): ReactNode {
  const [[isBrowsing], search, [filters, setFilters]] = [useRoute("/market"), useSearch(), useState("")];
  if (isBrowsing && search !== filters) setFilters(search);
  const list = filters ? `/market?${filters}` : "/market";
  return (
    <Loaded query={useMarketInfo()}>
      {(market) =>
        !market.open ? (
          <Closed />
        ) : (
          <Switch>
            <Route path="/market">
              <BrowsePage />
            </Route>
            <Route path="/market/listings/:id">
              {({ id }) => <ListingPage key={id} id={id.toLowerCase()} market={market} list={list} />}
            </Route>
            <Route path="/market/listings/:id/sign-in">
              {({ id }) => (
                <Needs>
                  <Redirect replace href={listingPath(id)} />
                </Needs>
              )}
            </Route>
            <Route path="/market/listings/:id/unlock">
              {({ id }) => (
                <Needs keys>
                  <Redirect replace href={listingPath(id)} />
                </Needs>
              )}
            </Route>
            <Route path="/market/purchases">
              <Needs>
                <PurchasesPage market={market} />
              </Needs>
            </Route>
            <Route path="/market/selling">
              <Needs>
                <SellingPage market={market} />
              </Needs>
            </Route>
            <Route path="/market/sell">
              <Needs keys>
                <SellPage market={market} />
              </Needs>
            </Route>
            <Route path="/market/disputes">
              <Needs>
                <DisputesPage />
              </Needs>
            </Route>
            <Redirect replace href="/market" />
          </Switch>
        )
      }
    </Loaded>
  );
}

function Closed(): ReactNode {
  return (
    <Page title="Market">
      <Card>
        <Empty icon={Gift} title="This server has no marketplace">
          <p>Its operator runs it for free, so it takes no payments and nothing is sold here.</p>
        </Empty>
      </Card>
    </Page>
  );
}
