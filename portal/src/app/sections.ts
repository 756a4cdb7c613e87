// The portal's sections, in the order of the menu. The first page does not wait for them.

import {
  Archive,
  BookOpen,
  Bot,
  Brain,
  ChartColumn,
  Droplets,
  Gauge,
  Store,
  UserRound,
  Wallet,
  type LucideIcon,
} from "lucide-react";
import { lazy, type ComponentType } from "react";

export interface Section {
  /** It has every route under this. */
  path: string;
  name: string;
  icon: LucideIcon;
  needs: "nothing" | "session" | "operator" | "keys";
  Page: ComponentType;
  load: () => Promise<unknown>;
}

function page(load: () => Promise<{ default: ComponentType }>) {
  return { Page: lazy(load), load };
}

export const SECTIONS: Section[] = [
  {
    path: "/golems",
    name: "Golems",
    icon: Bot,
    needs: "keys",
    ...page(() => import("../pages/golems/GolemsPage")),
  },
  {
    path: "/knowledge",
    name: "Knowledge",
    icon: Brain,
    needs: "keys",
    ...page(() => import("../pages/knowledge/KnowledgeSection")),
  },
  {
    path: "/vault",
    name: "Vault",
    icon: Archive,
    needs: "keys",
    ...page(() => import("../pages/vault/VaultSection")),
  },
  {
    path: "/market",
    name: "Market",
    icon: Store,
    needs: "nothing",
    ...page(() => import("../pages/market/MarketSection")),
  },
  {
    path: "/lethe",
    name: "Lethe",
    icon: Droplets,
    needs: "nothing",
    ...page(() => import("../pages/lethe/LetheSection")),
  },
  {
    path: "/analytics",
    name: "Analytics",
    icon: ChartColumn,
    needs: "session",
    ...page(() => import("../pages/analytics/AnalyticsPage")),
  },
  {
    path: "/billing",
    name: "Billing",
    icon: Wallet,
    needs: "session",
    ...page(() => import("../pages/billing/BillingPage")),
  },
  {
    path: "/account",
    name: "Account",
    icon: UserRound,
    needs: "keys",
    ...page(() => import("../pages/account/AccountPage")),
  },
  {
    path: "/operator",
    name: "Operator",
    icon: Gauge,
    needs: "operator",
    ...page(() => import("../pages/operator/OperatorPage")),
  },
  {
    path: "/api",
    name: "API",
    icon: BookOpen,
    needs: "nothing",
    ...page(() => import("../pages/reference/ReferencePage")),
  },
];

/** A browser does not try again for a script that it once failed to get, and reloading would cost the keys. */
export function preloadSections(): void {
  for (const { load } of SECTIONS) load().catch(() => undefined);
}
