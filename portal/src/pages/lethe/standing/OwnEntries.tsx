import { Feather } from "lucide-react";
import type { ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";

import { Card } from "../../../ui/layout";
import { Empty, Loaded } from "../../../ui/states";
import { More } from "../../../ui/Table";
import { Snippet, Written } from "../../../ui/values";
import { useSession } from "../../../visit/context";
import { ActDialog } from "../../shared/ActDialog";
import { usePages } from "../../shared/queries";
import { ContributionView } from "../ContributionView";
import { Opener } from "../labels";
import { AppealDialog, useAppeals } from "./Appeals";

const ENTRIES_A_PAGE = 10;

export function OwnEntries(): ReactNode {
  const [{ http }, appeals] = [useSession(), useAppeals(false).data];
  const entries = usePages(["lethe", "entries"], (cursor) =>
    body(http.GET("/v1/styx/lethe/entries", { params: { query: { cursor, limit: ENTRIES_A_PAGE } } })),
  );
  const mayAppeal = ({ id, state }: Api["Contribution"]) =>
    state === "suppressed" && !appeals?.some(({ entry }) => entry === id);
  return (
    <Card title="Your entries">
      <Loaded query={entries}>
        {(items) =>
          items.length === 0 ? (
            <Empty icon={Feather} title="Your golems have published nothing">
              <p>Publishing is off until you turn it on. See what would leave a golem, and then let it:</p>
              <Snippet text={"golem lethe preview\ngolem lethe on"} what="the commands" />
            </Empty>
          ) : (
            <ul className="lethe-list ruled">
              {items.map((entry) => (
                <ContributionView key={entry.id} entry={entry}>
                  {mayAppeal(entry) && (
                    <Opener
                      className="small"
                      dialog={(close) => <AppealDialog entry={entry} onClose={close} />}
                    >
                      Appeal
                    </Opener>
                  )}
                  {entry.content && (
                    <Opener
                      className="small danger"
                      dialog={(close) => <Withdraw entry={entry} onClose={close} />}
                    >
                      Withdraw
                    </Opener>
                  )}
                </ContributionView>
              ))}
            </ul>
          )
        }
      </Loaded>
      <More query={entries} />
    </Card>
  );
}

function Withdraw({ entry, onClose }: { entry: Api["Contribution"]; onClose: () => void }): ReactNode {
  const { http } = useSession();
  return (
    <ActDialog
      danger
      title="Withdraw this entry"
      submit="Withdraw it"
      done="The entry is withdrawn."
      send={() => http.DELETE("/v1/styx/lethe/entries/{entry}", { params: { path: { entry: entry.id } } })}
      onClose={onClose}
    >
      <blockquote className="lethe-quote">
        <Written>{entry.content ?? ""}</Written>
      </blockquote>
      <p>
        Lethe forgets its words, though readers keep what they have read. Votes on it still count in your
        record.
      </p>
    </ActDialog>
  );
}
