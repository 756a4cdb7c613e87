import { useQuery } from "@tanstack/react-query";
import { Activity } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";

import { formatCount, formatTime, formatWord } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Empty, Loaded } from "../../../ui/states";
import { Table, type Column } from "../../../ui/Table";
import { publicHttp } from "../../shared/queries";

const COUNTS = [
  "published",
  "lineages",
  "warnings",
  "regime_shifts",
  "bloodstains",
  "flags",
  "suppressed",
] as const;

const COLUMNS: Column<Api["DomainPulse"]>[] = [
  {
    heading: "Domain",
    cell: ({ domain, topics }) => (
      <>
        <strong className="lethe-name">{domain}</strong>
        {topics.length > 0 && <p className="small muted written">Topics: {topics.join(", ")}</p>}
      </>
    ),
  },
  ...COUNTS.map((name): Column<Api["DomainPulse"]> => ({
    heading: formatWord(name),
    end: true,
    cell: (row) => formatCount(row[name]),
  })),
];

export function PulseCard(): ReactNode {
  const pulse = useQuery({
    queryKey: ["lethe", "pulse"],
    queryFn: () => body(publicHttp.GET("/v1/styx/lethe/pulse")),
  });
  return (
    <Card title="The Pulse">
      <Loaded query={pulse}>
        {({ from, until, domains }) => {
          const stirred = domains.filter((domain) => COUNTS.some((name) => domain[name] > 0));
          return (
            <>
              <p className="muted">
                What happened in each domain, every six hours. This one is from {formatTime(from)} to{" "}
                {formatTime(until)}.
              </p>
              {stirred.length === 0 ? (
                <Empty icon={Activity} title="Nothing was published or flagged in those hours" />
              ) : (
                <>
                  <Table
                    caption="The Pulse"
                    columns={COLUMNS}
                    rows={stirred}
                    rowKey={({ domain }) => domain}
                  />
                  <p className="small muted">
                    A lineage is all of one owner&apos;s golems. A bloodstain is an entry that a golem
                    published as it died. Quiet domains are left out.
                  </p>
                </>
              )}
            </>
          );
        }}
      </Loaded>
    </Card>
  );
}
