// The portal's sections, in the order of the menu. Each is loaded when it is first opened.

import { Archive, BookOpen, Bot, ChartColumn, Gauge, UserRound, Wallet, type LucideIcon } from "lucide-react";
import { lazy, type ComponentType } from "react";

export interface Section {
  /** It has every route under this. */
  path: string;
  name: string;
  icon: LucideIcon;
  needs: "nothing" | "session" | "operator" | "keys";
  Page: ComponentType;
}

export const SECTIONS: Section[] = [
  {
    path: "/golems",
    name: "Golems",
    icon: Bot,
    needs: "keys",
    Page: lazy(() => import("../pages/golems/GolemsPage")),
  },
  {
    path: "/vault",
    name: "Vault",
    icon: Archive,
    needs: "keys",
    Page: lazy(() => import("../pages/vault/VaultSection")),
  },
  {
    path: "/analytics",
    name: "Analytics",
    icon: ChartColumn,
    needs: "session",
    Page: lazy(() => import("../pages/analytics/AnalyticsPage")),
  },
  {
    path: "/billing",
    name: "Billing",
    icon: Wallet,
    needs: "session",
    Page: lazy(() => import("../pages/billing/BillingPage")),
  },
  {
    path: "/account",
    name: "Account",
    icon: UserRound,
    needs: "keys",
    Page: lazy(() => import("../pages/account/AccountPage")),
  },
  {
    path: "/operator",
    name: "Operator",
    icon: Gauge,
    needs: "operator",
    Page: lazy(() => import("../pages/operator/OperatorPage")),
  },
  {
    path: "/api",
    name: "API",
    icon: BookOpen,
    needs: "nothing",
    Page: lazy(() => import("../pages/reference/ReferencePage")),
  },
];
