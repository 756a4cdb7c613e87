import { ScrollText } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";

import { formatTime, formatWord } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Badge, Empty, Loaded, type Tone } from "../../../ui/states";
import { More, Table, type Column } from "../../../ui/Table";
import { Address, Written } from "../../../ui/values";
import { publicHttp, usePages } from "../../shared/queries";
import { LineageLink } from "../labels";

const TONES: Partial<Record<Api["Measure"], Tone>> = {
  flagged: "warn",
  warned: "warn",
  throttled: "warn",
  suppressed: "bad",
  removed: "bad",
  suspended: "bad",
  demoted: "bad",
  excluded: "bad",
  restored: "good",
  lifted: "good",
  appeal_upheld: "good",
  proposal_passed: "good",
  appealed: "info",
  domain_opened: "info",
};

const COLUMNS: Column<Api["LogLine"]>[] = [
  { heading: "Hour", cell: ({ at }) => <span className="figure">{formatTime(at)}</span> },
  { heading: "What", cell: ({ measure }) => <Badge tone={TONES[measure]}>{formatWord(measure)}</Badge> },
  {
    heading: "Detail",
    cell: ({ measure, detail }) => <Written>{measure === "flagged" ? formatWord(detail) : detail}</Written>,
  },
  { heading: "Domain", cell: ({ domain }) => domain && <span className="lethe-name">{domain}</span> },
  { heading: "Entry", cell: ({ entry }) => entry && <Address value={entry} what="the entry's id" /> },
  { heading: "Lineage", cell: ({ lineage }) => lineage && <LineageLink lineage={lineage} /> },
];

/** All of it, or what befell one lineage. */
export function Log({ lineage }: { lineage?: string }): ReactNode {
  const log = usePages(["lethe", "log", lineage], (cursor) =>
    body(publicHttp.GET("/v1/styx/lethe/log", { params: { query: { lineage, cursor } } })),
  );
  const columns = COLUMNS.filter(({ heading }) => !lineage || heading !== "Lineage");
  return (
    <Card title="Moderation log">
      <Loaded query={log}>
        {(lines) =>
          lines.length === 0 ? (
            <Empty
              icon={ScrollText}
              title={lineage ? "Nothing has befallen this lineage" : "Nothing has been logged"}
            >
              <p>Each flag, suppression, sanction and ruling gets a line here.</p>
            </Empty>
          ) : (
            <Table caption="Moderation log, newest first" columns={columns} rows={lines} />
          )
        }
      </Loaded>
      <More query={log} />
    </Card>
  );
}
