import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { StyxError } from "styx-client/internal/errors";

import { Choice } from "../../../ui/Choice";
import { useSession } from "../../../visit/context";
import { RemarkDialog } from "../../shared/RemarkDialog";

export function RulingDialog({
  purchase,
  onClose,
}: {
  purchase: Api["Purchase"];
  onClose: () => void;
}): ReactNode {
  const [{ http }, [upheld, setUpheld]] = [useSession(), useState<boolean | null>(null)];
  const send = async (reason: string) => {
    if (upheld === null) throw new StyxError("invalid_request", "Choose whom you find for.");
    const params = { path: { purchase: purchase.id } };
    await http.POST("/v1/styx/marketplace/disputes/{purchase}/ruling", { params, body: { upheld, reason } });
  };
  return (
    <RemarkDialog
      title="Rule on this dispute"
      label="Reason"
      hint="Both sides read it. A ruling is final."
      submit="Give the ruling"
      done="The dispute is decided."
      send={send}
      onClose={onClose}
    >
      <fieldset className="stack tight">
        <legend>Find for</legend>
        <Choice
          group="ruling"
          title="The buyer"
          note="It gets its price and fee back, and the seller's bond is slashed."
          checked={upheld === true}
          onChoose={() => setUpheld(true)}
        />
        <Choice
          group="ruling"
          title="The seller"
          note="It is paid, and the buyer loses the fee."
          checked={upheld === false}
          onChoose={() => setUpheld(false)}
        />
      </fieldset>
    </RemarkDialog>
  );
}
