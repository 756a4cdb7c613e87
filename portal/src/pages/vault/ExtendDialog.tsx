import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import type { Means } from "styx-client/internal/pay";
import { daysOf, extendedExpiry, isFree, TTLS } from "styx-client/internal/prices";

import { entryName } from "../../opening/names";
import { Choice } from "../../ui/Choice";
import { Dialog } from "../../ui/Dialog";
import { formatBytes, formatTime } from "../../ui/format";
import { Form } from "../../ui/forms";
import { Notice } from "../../ui/states";
import { toast } from "../../ui/toast";
import { Money } from "../../ui/values";
import { useCredit, useGolemName, useSession } from "../../visit/context";
import { PayFrom } from "../shared/PayFrom";
import { extend, priceOf, unansweredFor, type Tier } from "./extend";
import { useChanged } from "./queries";

export function ExtendDialog({
  entry,
  onClose,
}: {
  entry: Api["VaultEntry"];
  onClose: () => void;
}): ReactNode {
  const [session, credit, changed, nameOf] = [useSession(), useCredit().data, useChanged(), useGolemName()];
  const [unanswered, setUnanswered] = useState(() => unansweredFor(session, entry));
  const [tier, setTier] = useState<Tier>(unanswered?.tier ?? entry.ttl ?? "90d");
  const [chosen, choose] = useState<Means | null>(unanswered?.means ?? null);
  const [free, price] = [isFree(session.info.vault_prices), priceOf(session, entry, tier)];
  const isShort = credit !== undefined && credit < price;
  const means = chosen ?? (isShort && session.wallet ? "wallet" : "credit");
  const tiers: Tier[] = free ? [...TTLS, "forever"] : TTLS;
  const expiry = entry.expires_at ?? "";

  const action = async () => {
    // The credit may change under a retry, and the means must not change with it unseen.
    choose(means);
    const { expires_at } = await extend(session, entry, tier, means).finally(() =>
      setUnanswered(unansweredFor(session, entry)),
    );
    toast(
      `${entryName(entry)} is kept ${expires_at ? `until ${formatTime(expires_at, "date")}` : "for good"}.`,
    );
    onClose();
    void changed();
  };
  return (
    <Dialog title={`Extend ${entryName(entry)}`} onClose={onClose}>
      <Form submit={free ? "Extend" : "Pay and extend"} action={action} onCancel={onClose}>
        <p className="muted">
          {formatBytes(entry.size)}, by {nameOf(entry.golem)}.{" "}
          {entry.expired
            ? "It has expired, so the time counts from now."
            : `The time is added to its expiry, ${formatTime(expiry, "date")}.`}
        </p>
        <fieldset className="stack tight" disabled={unanswered !== null}>
          <legend>Add</legend>
          {tiers.map((one) => (
            <Choice
              key={one}
              group="tier"
              checked={one === tier}
              onChoose={() => setTier(one)}
              title={one === "forever" ? "No expiry" : `${daysOf(one)} days`}
              note={
                one !== "forever" && `until ${formatTime(extendedExpiry(expiry, one, session.now()), "date")}`
              }
            >
              {!free && <Money amount={priceOf(session, entry, one)} />}
            </Choice>
          ))}
        </fieldset>
        {!free && <PayFrom price={price} means={means} onChoose={choose} disabled={unanswered !== null} />}
        {unanswered && (
          <Notice tone="warn" title="This extension got no answer">
            It may have gone through. Trying again finishes it, and cannot charge you twice.
          </Notice>
        )}
      </Form>
    </Dialog>
  );
}
