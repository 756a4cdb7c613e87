import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";

/** The way between a section's pages. `tabs` gives each one's name by its path. */
export function Tabs({ label, tabs }: { label: string; tabs: Record<string, string> }): ReactNode {
  const [path] = useLocation();
  return (
    <nav className="tabs" aria-label={label}>
      {Object.entries(tabs).map(([href, name]) => (
        <Link key={href} href={href} aria-current={href === path ? "page" : undefined}>
          {name}
        </Link>
      ))}
    </nav>
  );
}
