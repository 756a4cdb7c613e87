import type { ReactNode } from "react";
import { tokenOf, type Means } from "styx-client/internal/pay";
import { Link } from "wouter";

import { Choice } from "../../ui/Choice";
import { Money } from "../../ui/values";
import { useCredit, useSession } from "../../visit/context";

interface Props {
  price: bigint;
  means: Means;
  onChoose: (means: Means) => void;
  disabled: boolean;
}

/** The choice between the owner's credit and its wallet. */
export function PayFrom({ price, means, onChoose, disabled }: Props): ReactNode {
  const [session, credit] = [useSession(), useCredit().data];
  return (
    <fieldset className="stack tight" disabled={disabled}>
      <legend>Pay from</legend>
      <Choice
        group="means"
        title="Credit"
        checked={means === "credit"}
        onChoose={() => onChoose("credit")}
        note={credit !== undefined && credit < price ? "is too little" : "available"}
      >
        {credit !== undefined && <Money amount={credit} />}
      </Choice>
      {session.wallet ? (
        <Choice
          group="means"
          title="Wallet"
          checked={means === "wallet"}
          onChoose={() => onChoose("wallet")}
          note={`by x402, on ${tokenOf(session.info)?.label ?? "an unknown network"}`}
        />
      ) : (
        <p className="small muted">
          A recovery code has no wallet, so it pays from <Link href="/billing">credit</Link> alone.
        </p>
      )}
    </fieldset>
  );
}
