import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";

import { formatWord, shorten } from "../../../ui/format";
import { Card } from "../../../ui/layout";
import { Badge, Loaded } from "../../../ui/states";
import { More } from "../../../ui/Table";
import { Written } from "../../../ui/values";
import { useSession } from "../../../visit/context";
import { usePages } from "../../shared/queries";
import { RemarkDialog } from "../../shared/RemarkDialog";
import { ANONYMOUS } from "../names";

const TONES = { open: "info", upheld: "good", rejected: "bad" } as const;

/** The owner's own, or those that it may decide. */
export function useAppeals(toDecide: boolean): UseInfiniteQueryResult<Api["Appeal"][]> {
  const { http } = useSession();
  return usePages(["lethe", "appeals", toDecide], (cursor) =>
    body(http.GET("/v1/styx/lethe/appeals", { params: { query: { to_decide: toDecide, cursor } } })),
  );
}

export function OwnAppeals(): ReactNode {
  const appeals = useAppeals(false);
  if (appeals.isPending || appeals.data?.length === 0) return null;
  return (
    <Card title="Your appeals">
      <Loaded query={appeals}>
        {(items) => (
          <ul className="lethe-list ruled">
            {items.map(({ id, state, entry, text, reason }) => (
              <li key={id} className="stack tight">
                <div className="row">
                  <Badge tone={TONES[state]}>
                    {state === "open" ? "Waiting for an arbiter" : formatWord(state)}
                  </Badge>
                  <span className="small muted">
                    {entry ? (
                      <>
                        Against the suppression of entry <code title={entry}>{shorten(entry)}</code>
                      </>
                    ) : (
                      "Against a sanction"
                    )}
                  </span>
                </div>
                <Written>{text}</Written>
                {reason && (
                  <blockquote className="lethe-quote">
                    <p className="small muted">The arbiter&apos;s reason</p>
                    <Written>{reason}</Written>
                  </blockquote>
                )}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      <More query={appeals} />
    </Card>
  );
}

/** Against an entry's suppression, or without one against the lineage's sanction. */
export function AppealDialog({
  entry,
  onClose,
}: {
  entry?: Api["Contribution"];
  onClose: () => void;
}): ReactNode {
  const { http } = useSession();
  return (
    <RemarkDialog
      title={entry ? "Appeal against this suppression" : "Appeal against your sanction"}
      label="Your case"
      hint={`Arbiters read it beside your lineage hash. ${ANONYMOUS}`}
      submit="Send the appeal"
      done="The appeal waits for an arbiter."
      send={(text) => http.POST("/v1/styx/lethe/appeals", { body: { entry: entry?.id, text } })}
      onClose={onClose}
    >
      {entry?.content && (
        <blockquote className="lethe-quote">
          <Written>{entry.content}</Written>
        </blockquote>
      )}
      <p>
        {entry
          ? "If it is upheld, the votes against the entry stop counting. You can appeal once for each entry."
          : "If it is upheld, the sanction ends. You can appeal once against a suspension, and once a month against a warning or a throttle."}
      </p>
    </RemarkDialog>
  );
}
