import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import { Page } from "../../ui/layout";
import { Tabs } from "../../ui/Tabs";

const TABS = {
  "/market": "Browse",
  "/market/purchases": "Purchases",
  "/market/selling": "Selling",
  "/market/disputes": "Disputes",
};

/** A page of the market, with the way to the others. */
export function Frame({
  title,
  lead,
  children,
}: {
  title: string;
  lead: string;
  children: ReactNode;
}): ReactNode {
  const sell = (
    <Link href="/market/sell" className="button primary">
      <Plus aria-hidden /> Sell a file
    </Link>
  );
  return (
    <Page title={title} lead={lead} actions={sell}>
      <Tabs label="Market" tabs={TABS} />
      {children}
    </Page>
  );
}
