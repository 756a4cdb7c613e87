import "./knowledge.css";

import { Bot, ChevronLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";

import { Page } from "../../ui/layout";
import { Empty, Loaded } from "../../ui/states";
import { useGolems } from "../../visit/context";
import { GolemList } from "./GolemList";
import { GolemPage } from "./GolemPage";

export default function KnowledgeSection(): ReactNode {
  const [[path], golems] = [useLocation(), useGolems()];
  const [, id, view = ""] = /^\/knowledge\/([^/]+)(.*)$/.exec(path) ?? [];
  return (
    <Loaded query={golems}>
      {(all) => {
        if (!id) return <GolemList golems={all} />;
        const golem = all.find((one) => one.id.toLowerCase() === id.toLowerCase());
        return (
          <div className="stack knowledge">
            <Link href="/knowledge" className="back">
              <ChevronLeft aria-hidden /> All golems
            </Link>
            {golem ? (
              <GolemPage key={golem.id} golem={golem} view={view} />
            ) : (
              <Page title="No such golem">
                <Empty icon={Bot} title="None of your golems has this address" />
              </Page>
            )}
          </div>
        );
      }}
    </Loaded>
  );
}
