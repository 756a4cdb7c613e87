import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";

import { formatTime, shorten } from "../../../ui/format";
import { Facts } from "../../../ui/layout";
import { Badge, type Tone } from "../../../ui/states";
import { Money, Written } from "../../../ui/values";
import { useSession } from "../../../visit/context";
import { RemarkDialog } from "../../shared/RemarkDialog";
import { DownloadButton } from "../DownloadButton";
import { ListingLink } from "../labels";
import { RulingDialog } from "./RulingDialog";

const STATES: Record<Api["DisputeState"], [string, Tone?]> = {
  open: ["Open", "warn"],
  upheld: ["Upheld: the buyer is refunded", "info"],
  rejected: ["Rejected: the seller is paid", "info"],
  void: ["Void: refunded anyway"],
};

export function DisputeCard({
  dispute,
  toDecide,
}: {
  dispute: Api["Dispute"];
  toDecide: boolean;
}): ReactNode {
  const [{ http, owner }, [dialog, setDialog]] = [useSession(), useState<"answer" | "rule" | null>(null)];
  const { purchase, state, opened_at, claim, answer, reason, arbiter, slashed } = dispute;
  const [params, close] = [{ path: { purchase: purchase.id } }, () => setDialog(null)];
  const who = (address: string) => (address === owner ? "you" : shorten(address));
  return (
    <article className="card stack">
      <div className="stack tight">
        <div className="row spread">
          <h3>
            <ListingLink id={purchase.listing} terms={purchase.terms} />
          </h3>
          <Badge tone={STATES[state][1]}>{STATES[state][0]}</Badge>
        </div>
        <p className="small muted">
          Sold by {who(purchase.seller)} to {who(purchase.buyer)} for <Money amount={purchase.price} />.
          Disputed {formatTime(opened_at)}.
        </p>
      </div>
      <Facts
        items={{
          Promised: purchase.terms.preview && <Written>{purchase.terms.preview}</Written>,
          Claim: <Written>{claim}</Written>,
          Answer: answer ? (
            <Written>{answer}</Written>
          ) : (
            <span className="muted">The seller has given none.</span>
          ),
          Ruling: reason && <Written>{reason}</Written>,
          Arbiter: arbiter && who(arbiter),
          Slashed: slashed !== "0" && (
            <>
              <Money amount={slashed} /> of the seller&apos;s bond
            </>
          ),
        }}
      />
      {toDecide ? (
        <div className="row end">
          {purchase.terms.delivery === "direct" ? (
            <p className="small muted">It was delivered directly, so the server cannot show it to you.</p>
          ) : (
            <DownloadButton
              terms={purchase.terms}
              access={() => body(http.POST("/v1/styx/marketplace/disputes/{purchase}/access", { params }))}
            />
          )}
          <button type="button" className="primary" onClick={() => setDialog("rule")}>
            Rule
          </button>
        </div>
      ) : (
        state === "open" &&
        purchase.seller === owner && (
          <div className="row end">
            <button type="button" onClick={() => setDialog("answer")}>
              {answer ? "Change the answer" : "Answer"}
            </button>
          </div>
        )
      )}
      {dialog === "rule" && <RulingDialog purchase={purchase} onClose={close} />}
      {dialog === "answer" && (
        <RemarkDialog
          title="Answer the claim"
          label="Your side"
          hint="The buyer and arbiters read this."
          submit="Send"
          done="Your answer is sent."
          initial={answer ?? ""}
          send={(text) =>
            http.PUT("/v1/styx/marketplace/disputes/{purchase}/answer", { params, body: { text } })
          }
          onClose={close}
        />
      )}
    </article>
  );
}
