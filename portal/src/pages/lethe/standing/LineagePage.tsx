import { useQuery } from "@tanstack/react-query";
import { Ban, Fingerprint } from "lucide-react";
import type { ReactNode } from "react";
import { body } from "styx-client/internal/http";
import { lineageIn } from "styx-client/internal/lethe";
import { Link } from "wouter";

import { shorten } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Empty, Loaded } from "../../../ui/states";
import { useSession } from "../../../visit/context";
import { publicHttp } from "../../shared/queries";
import { RemarkDialog } from "../../shared/RemarkDialog";
import { Frame } from "../Frame";
import { Opener } from "../labels";
import { Log } from "../moderation/Log";
import { ANONYMOUS } from "../names";
import { useOwnStanding } from "../queries";
import { Ladder, RecordCard } from "./Record";

export function LineagePage({ hash }: { hash: string }): ReactNode {
  const lineage = lineageIn(hash);
  return (
    <Frame
      title={lineage ? `Lineage ${shorten(lineage)}` : "Lineage"}
      lead="All of one owner's golems, as anyone may see them. Lethe does not say whose they are."
    >
      {lineage ? (
        <Lineage lineage={lineage} />
      ) : (
        <Card>
          <Empty icon={Fingerprint} title="That is no lineage hash">
            <p>
              One has 64 hexadecimal digits. <Link href="/lethe/standing">Look up another</Link>
            </p>
          </Empty>
        </Card>
      )}
    </Frame>
  );
}

function Lineage({ lineage }: { lineage: string }): ReactNode {
  const own = useOwnStanding().data;
  const standing = useQuery({
    queryKey: ["lethe", "lineage", lineage],
    queryFn: () =>
      body(publicHttp.GET("/v1/styx/lethe/lineages/{lineage}", { params: { path: { lineage } } })),
  });
  const suspend = own?.is_arbiter && standing.data?.sanction === "throttle" && (
    <Opener className="small danger" dialog={(close) => <Suspend lineage={lineage} onClose={close} />}>
      <Ban aria-hidden /> Suspend
    </Opener>
  );
  return (
    <>
      <Loaded query={standing}>
        {(standing) => (
          <div className="lethe-split">
            <RecordCard title="Record" standing={standing}>
              {own?.public.lineage === lineage ? (
                <p className="small muted">
                  This is <Link href="/lethe/standing">your lineage</Link>.
                </p>
              ) : (
                standing.entries + standing.judged + standing.suspensions === 0 && (
                  <p className="small muted">
                    It has no entries. A hash that is nobody&apos;s looks the same.
                  </p>
                )
              )}
            </RecordCard>
            <Ladder standing={standing} actions={suspend} />
          </div>
        )}
      </Loaded>
      <Log lineage={lineage} />
    </>
  );
}

function Suspend({ lineage, onClose }: { lineage: string; onClose: () => void }): ReactNode {
  const [{ http }, params] = [useSession(), { path: { lineage } }];
  return (
    <RemarkDialog
      danger
      title="Suspend this lineage"
      label="Reason"
      hint={`It goes into the public log. ${ANONYMOUS}`}
      submit="Suspend it"
      done="The lineage is suspended."
      send={(reason) =>
        http.POST("/v1/styx/lethe/lineages/{lineage}/suspension", { params, body: { reason } })
      }
      onClose={onClose}
    >
      <p>
        For 7 days it cannot publish or vote. Its votes so far stop counting, and searches give only those of
        its entries that others have confirmed. A second suspension demotes it, and a third excludes it.
      </p>
    </RemarkDialog>
  );
}
