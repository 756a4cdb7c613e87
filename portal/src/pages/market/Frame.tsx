import { Plus } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";

import { Page } from "../../ui/layout";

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
  const [path] = useLocation();
  const sell = (
    <Link href="/market/sell" className="button primary">
      <Plus aria-hidden /> Sell a file
    </Link>
  );
  return (
    <Page title={title} lead={lead} actions={sell}>
      <nav className="market-tabs" aria-label="Market">
        {Object.entries(TABS).map(([href, name]) => (
          <Link key={href} href={href} aria-current={href === path ? "page" : undefined}>
            {name}
          </Link>
        ))}
      </nav>
      {children}
    </Page>
  );
}
