import { useState, type ReactNode } from "react";

import type { Listed } from "../../../records/lenient";
import type { Threat } from "../../../records/life";
import { SEVERITIES } from "../../../records/particulars";
import { formatCount, formatWord } from "../../../ui/format";
import { Segments } from "../../../ui/forms";
import { Card } from "../../../ui/layout";
import { Badge } from "../../../ui/states";
import { Table, type Column } from "../../../ui/Table";
import { Written } from "../../../ui/values";
import { useRows } from "../answer";
import { Mention } from "../EntryLinks";
import { SeverityBadge } from "../labels";
import { LeftOut } from "../WithState";

/** What each order goes by, the highest first. */
const KEYS = {
  severity: ({ severity }: Threat) => SEVERITIES.indexOf(severity),
  unanswered: ({ covered }: Threat) => Number(!covered),
  rehearsals: ({ rehearsals }: Threat) => rehearsals,
  latest: ({ cycle }: Threat) => cycle,
};

type Order = keyof typeof KEYS;

const ORDERS = (Object.keys(KEYS) as Order[]).map((order) => [order, formatWord(order)] as const);

/** The dangers that dreams have rehearsed. */
export function Threats({ threats }: { threats: Listed<Threat> }): ReactNode {
  const [[order, setOrder], rows] = [
    useState<Order>("severity"),
    useRows(threats.items.map(({ entry }) => entry)),
  ];
  const sorted = threats.items.toSorted(
    (a, b) => KEYS[order](b) - KEYS[order](a) || KEYS.severity(b) - KEYS.severity(a),
  );
  const columns: Column<Threat>[] = [
    { heading: "Threat", cell: ({ entry }) => <Mention id={entry} rows={rows} /> },
    { heading: "Severity", cell: ({ severity }) => <SeverityBadge severity={severity} /> },
    {
      heading: "Playbook",
      cell: ({ covered, response }) => (
        <>
          <Badge tone={covered ? "good" : "warn"}>{covered ? "Has a rule" : "Has no rule"}</Badge>
          {response && <Written>{response}</Written>}
        </>
      ),
    },
    { heading: "Rehearsals", end: true, cell: ({ rehearsals }) => formatCount(rehearsals) },
    { heading: "Last dream", end: true, cell: ({ cycle }) => formatCount(cycle) },
  ];
  const sorting = <Segments label="Sort threats by" options={ORDERS} value={order} onChange={setOrder} />;
  return (
    <Card title="Threats" actions={sorted.length > 1 && sorting}>
      <LeftOut list={threats} what="list of threats" />
      {sorted.length > 0 ? (
        <Table caption="Threats" columns={columns} rows={sorted} />
      ) : (
        !threats.isPartial && <p className="muted">No dream has rehearsed a danger.</p>
      )}
    </Card>
  );
}
