// What is said while a backup is opened, and of what it lacks.

import { LockKeyholeOpen } from "lucide-react";
import type { ReactNode } from "react";

import type { Progress } from "../../opening/sequel";
import { Card } from "../../ui/layout";
import { Empty, Notice } from "../../ui/states";

export function Opening({ task, percent }: Progress): ReactNode {
  return (
    <Card>
      <Empty icon={LockKeyholeOpen} title={`${task}…`}>
        <progress className="opening" aria-label="Opening the entry" max={100} value={percent || 0} />
        <p className="small">Nothing is shown until its author&apos;s signature has been checked.</p>
      </Empty>
    </Card>
  );
}

export function Gaps({ gaps, retry }: { gaps: string[]; retry: () => void }): ReactNode {
  return (
    <Notice tone="warn" title="Some changes after this bundle are missing">
      {gaps.map((gap, at) => (
        <p key={at}>{gap}</p>
      ))}
      <button type="button" className="small" onClick={retry}>
        Try again
      </button>
    </Notice>
  );
}
