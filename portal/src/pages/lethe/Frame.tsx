import type { ComponentProps, ReactNode } from "react";

import { Page } from "../../ui/layout";
import { Tabs } from "../../ui/Tabs";

const TABS = {
  "/lethe": "Domains",
  "/lethe/search": "Search",
  "/lethe/standing": "Standing",
  "/lethe/proposals": "Proposals",
  "/lethe/moderation": "Moderation",
};

/** A page of Lethe, with the way to the others. */
export function Frame({ children, ...page }: ComponentProps<typeof Page>): ReactNode {
  return (
    <Page {...page}>
      <Tabs label="Lethe" tabs={TABS} />
      {children}
    </Page>
  );
}
