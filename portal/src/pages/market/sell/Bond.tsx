// The seller's reputation, and its stake on its quality.

import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { parseUsdc } from "styx-client/internal/money";

import { Dialog } from "../../../ui/Dialog";
import { formatCount } from "../../../ui/format";
import { Form, Input } from "../../../ui/forms";
import { Card, Facts } from "../../../ui/layout";
import { Badge } from "../../../ui/states";
import { toast } from "../../../ui/toast";
import { Money } from "../../../ui/values";
import { useSession } from "../../../visit/context";
import { PayDialog } from "../../shared/PayDialog";
import { useChanged } from "../../shared/queries";
import { TierBadge } from "../labels";
import { recordOf } from "../listing/Seller";

export function Bond({ bond, reputation }: { bond: Api["Bond"]; reputation: Api["Reputation"] }): ReactNode {
  const [dialog, setDialog] = useState<"post" | "release" | null>(null);
  const [isStaked, close] = [bond.amount !== "0", () => setDialog(null)];
  return (
    <Card title="Reputation and bond" actions={<TierBadge tier={reputation.tier} />}>
      <Facts
        items={{
          ...recordOf(reputation),
          "Price factor": `× ${reputation.multiplier.toFixed(2)}`,
          Bond: isStaked ? (
            <>
              <Money amount={bond.amount} /> {bond.released_at && <Badge tone="warn">Being returned</Badge>}
            </>
          ) : (
            "None"
          ),
          Strikes: bond.strikes > 0 && formatCount(bond.strikes),
        }}
      />
      <div className="row">
        <button type="button" onClick={() => setDialog("post")}>
          {isStaked ? "Add to the bond" : "Post a bond"}
        </button>
        {isStaked && !bond.released_at && (
          <button type="button" onClick={() => setDialog("release")}>
            Release
          </button>
        )}
      </div>
      {dialog === "post" && <Post onClose={close} />}
      {dialog === "release" && <Release onClose={close} />}
    </Card>
  );
}

/** Nothing, until it can be read. */
function amountIn(text: string): bigint {
  try {
    return parseUsdc(text);
  } catch {
    return 0n;
  }
}

function Post({ onClose }: { onClose: () => void }): ReactNode {
  const [{ http }, [text, setText]] = [useSession(), useState("5")];
  const price = amountIn(text);
  const request = (headers: Record<string, string>) =>
    http.POST("/v1/styx/marketplace/bond", { headers, body: { amount: price.toString() } });
  return (
    <PayDialog
      title="Post a bond"
      order={{ name: "bond", price, request }}
      check={() => parseUsdc(text)}
      onPaid={() => toast("Your bond is posted.")}
      onClose={onClose}
    >
      <p>
        Buyers see it on each of your listings. Upheld disputes take 10, 25, 50 and then 100% of what is left
        of it.
      </p>
      <Input label="Amount in USDC" inputMode="decimal" value={text} onChange={setText} />
    </PayDialog>
  );
}

function Release({ onClose }: { onClose: () => void }): ReactNode {
  const [{ http }, changed] = [useSession(), useChanged()];
  const action = async () => {
    await http.DELETE("/v1/styx/marketplace/bond");
    toast("Your bond is on its way back.");
    onClose();
    changed();
  };
  return (
    <Dialog title="Release the bond" onClose={onClose}>
      <Form submit="Release it" action={action} onCancel={onClose}>
        <p>
          Your listings show it no longer. It becomes credit in an hour, or once the sales that it backed are
          closed.
        </p>
      </Form>
    </Dialog>
  );
}
