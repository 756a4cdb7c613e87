// What a member, and an arbiter, can do about a hit.

import { Ban, Flag, ThumbsUp } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";

import { Choice } from "../../../ui/Choice";
import { formatWord } from "../../../ui/format";
import { optionsOf, useAction } from "../../../ui/forms";
import { Problem, Spinner } from "../../../ui/states";
import { toast } from "../../../ui/toast";
import { useSession } from "../../../visit/context";
import { ActDialog } from "../../shared/ActDialog";
import { RemarkDialog } from "../../shared/RemarkDialog";
import { Opener } from "../labels";
import { ANONYMOUS, FLAGS } from "../names";
import { useFound, type Hit } from "./found";

export function Voting({ hit }: { hit: Hit }): ReactNode {
  const [{ http }, { amend }, [flag, setFlag]] = [useSession(), useFound(), useState<Api["Flag"]>("wrong")];
  const cast = async (vote: Api["Vote"]) => {
    const params = { path: { entry: hit.id } };
    const votes = await body(http.PUT("/v1/styx/lethe/entries/{entry}/vote", { params, body: vote }));
    amend(hit.id, { votes, verdict: vote.verdict });
  };
  const confirm = useAction(async () => {
    await cast({ verdict: "confirmed" });
    toast("You have confirmed it.");
  });
  const flagging = (close: () => void) => (
    <ActDialog
      title="Flag this entry"
      submit="Flag it"
      done="You have flagged it."
      send={() => cast({ verdict: "contradicted", flag })}
      onClose={close}
    >
      <fieldset className="stack tight">
        <legend>What is the matter with it</legend>
        {optionsOf(FLAGS).map(([one, note]) => (
          <Choice
            key={one}
            group="flag"
            title={formatWord(one)}
            note={note}
            checked={one === flag}
            onChoose={() => setFlag(one)}
          />
        ))}
      </fieldset>
      <p className="small muted">
        The moderation log shows the flag, and not who raised it. It takes the place of any vote of yours on
        this entry. One owner alone cannot suppress an entry.
      </p>
    </ActDialog>
  );
  const [isConfirmed, isFlagged] = [hit.verdict === "confirmed", hit.verdict === "contradicted"];
  return (
    <>
      <button
        type="button"
        className={isConfirmed ? "small lethe-cast" : "small"}
        aria-disabled={confirm.pending}
        onClick={() => confirm.run()}
      >
        {confirm.pending ? <Spinner /> : <ThumbsUp aria-hidden />} {isConfirmed ? "Confirmed" : "Confirm"}
      </button>
      <Opener className={isFlagged ? "small lethe-cast" : "small"} dialog={flagging}>
        <Flag aria-hidden /> {isFlagged ? "Flagged" : "Flag"}
      </Opener>
      {confirm.error && <Problem error={confirm.error} />}
    </>
  );
}

export function Removal({ hit }: { hit: Hit }): ReactNode {
  const [{ http }, { amend }] = [useSession(), useFound()];
  const send = async (reason: string) => {
    const params = { path: { entry: hit.id } };
    await http.POST("/v1/styx/lethe/entries/{entry}/removal", { params, body: { reason } });
    amend(hit.id, null);
  };
  const dialog = (close: () => void) => (
    <RemarkDialog
      danger
      title="Remove this entry"
      label="Reason"
      hint={`It goes into the public log. ${ANONYMOUS}`}
      submit="Remove it"
      done="The entry is removed."
      send={send}
      onClose={close}
    >
      <p>
        This is for what must not be read whatever the votes, such as someone&apos;s secret. It cannot be
        undone.
      </p>
    </RemarkDialog>
  );
  return (
    <Opener className="small danger" dialog={dialog}>
      <Ban aria-hidden /> Remove
    </Opener>
  );
}
