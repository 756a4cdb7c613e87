import type { ReactNode } from "react";

import type { Listed } from "../../../records/lenient";
import type { Hypothesis } from "../../../records/life";
import { formatCount, formatShare, formatWord, plural } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Badge, type Tone } from "../../../ui/states";
import { Table, type Column } from "../../../ui/Table";
import { Written } from "../../../ui/values";
import { EntryLink, FoldedLinks } from "../EntryLinks";
import { LeftOut } from "../WithState";

const TONES = new Map<string, Tone>([
  ["partially_validated", "info"],
  ["validated", "good"],
  ["applied", "good"],
  ["refuted", "bad"],
]);

const COLUMNS: Column<Hypothesis>[] = [
  {
    heading: "Hypothesis",
    cell: ({ text, episodes, insight }) => (
      <>
        <Written>{text}</Written>
        {insight && <EntryLink id={insight}>The insight that it became</EntryLink>}
        {episodes.length > 0 && (
          <FoldedLinks summary={`Borne out by ${plural(episodes.length, "episode")}`} ids={episodes} />
        )}
      </>
    ),
  },
  { heading: "Imagined by", cell: ({ imagined }) => imagined && formatWord(imagined) },
  { heading: "Dream", end: true, cell: ({ cycle }) => formatCount(cycle) },
  { heading: "Confidence", end: true, cell: ({ confidence }) => formatShare(confidence) },
  {
    heading: "Status",
    end: true,
    cell: ({ status }) => <Badge tone={TONES.get(status)}>{formatWord(status)}</Badge>,
  },
];

function isOpen({ status }: Hypothesis): boolean {
  return status === "staged" || status === "partially_validated";
}

/** What dreams have suggested: those that are open first, and the surest of each. */
export function Hypotheses({ hypotheses }: { hypotheses: Listed<Hypothesis> }): ReactNode {
  const rows = hypotheses.items.toSorted(
    (a, b) => Number(isOpen(b)) - Number(isOpen(a)) || b.confidence - a.confidence,
  );
  return (
    <Card title="Hypotheses" actions={<span className="small muted">{rows.filter(isOpen).length} open</span>}>
      <LeftOut list={hypotheses} what="list of hypotheses" />
      {rows.length > 0 ? (
        <Table caption="Hypotheses" columns={COLUMNS} rows={rows} />
      ) : (
        !hypotheses.isPartial && <p className="muted">No dream has suggested anything.</p>
      )}
    </Card>
  );
}
