import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { formatUsdc } from "styx-client/internal/money";

import { TextArea } from "../../../ui/forms";
import { toast } from "../../../ui/toast";
import { useSession } from "../../../visit/context";
import { PayDialog } from "../../shared/PayDialog";

interface Props {
  purchase: Api["Purchase"];
  fee: bigint;
  onClose: () => void;
}

export function DisputeDialog({ purchase, fee, onClose }: Props): ReactNode {
  const [{ http }, [claim, setClaim]] = [useSession(), useState("")];
  const params = { path: { purchase: purchase.id } };
  const request = (headers: Record<string, string>) =>
    http.POST("/v1/styx/marketplace/purchases/{purchase}/dispute", {
      params,
      headers,
      body: { text: claim.trim() },
    });
  return (
    <PayDialog
      title="Dispute this purchase"
      order={{ name: `dispute ${purchase.id}`, price: fee, request }}
      onPaid={() => toast("Disputed. The price is held until an arbiter rules.")}
      onClose={onClose}
    >
      <p>
        A dispute costs {formatUsdc(fee)} USDC. If an arbiter upholds it, that and the{" "}
        {formatUsdc(purchase.price)} USDC that you paid become your credit, and your access ends.
      </p>
      <TextArea
        required
        label="What is wrong with it"
        hint="The seller and arbiters read this."
        value={claim}
        onChange={setClaim}
      />
    </PayDialog>
  );
}
