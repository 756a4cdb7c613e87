import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";

import { Card } from "../../../ui/layout";
import { Empty } from "../../../ui/states";
import { useOpened } from "../answer";
import { PlaybookView } from "./PlaybookView";
import { Versions } from "./Versions";

export function Playbooks(): ReactNode {
  const versions = useOpened().summary.playbooks.length;
  if (versions === 0) {
    return (
      <Card>
        <Empty icon={ScrollText} title="It has no playbook yet">
          <p>Write a PLAYBOOK.md in its home, or wait for the Curator&apos;s first rule.</p>
        </Empty>
      </Card>
    );
  }
  return (
    <div className="halves">
      {versions > 1 && (
        <Card title="Changes">
          <Versions />
        </Card>
      )}
      <Card title="Playbook">
        <PlaybookView />
      </Card>
    </div>
  );
}
