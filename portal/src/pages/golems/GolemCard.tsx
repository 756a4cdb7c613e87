import { useQueryClient } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { formatUsdc, parseUsdc } from "styx-client/internal/money";
import { Link } from "wouter";

import { Dialog } from "../../ui/Dialog";
import { formatRelative, formatTime } from "../../ui/format";
import { Form, Input } from "../../ui/forms";
import { Facts } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { toast } from "../../ui/toast";
import { Address, Money } from "../../ui/values";
import { useAccount, useSession, type Golem } from "../../visit/context";
import { StateBadge, stateOf } from "../shared/golems";
import { Lineage } from "./Lineage";

export function GolemCard({ golem, fees }: { golem: Golem; fees: bigint | undefined }): ReactNode {
  const [session, [dialog, setDialog]] = [useSession(), useState<"allowance" | "revoke" | null>(null)];
  const [state, isPaid, close] = [stateOf(golem), session.info.payments !== "free", () => setDialog(null)];
  const seen = golem.last_seen_at;
  return (
    <section className="card golem" aria-label={golem.name}>
      <div className="row spread">
        <div className="row">
          <h2>{golem.name}</h2>
          <StateBadge golem={golem} />
        </div>
        <Address value={golem.id} what={`${golem.name}'s address`} />
      </div>
      <Facts
        items={{
          Lineage: <Lineage golem={golem.id} />,
          "Last seen": seen ? (
            <span title={formatTime(seen)}>{formatRelative(seen, session.now())}</span>
          ) : (
            "Never"
          ),
          Enrolled: formatTime(golem.enrolled_at),
          Died: golem.died_at && formatTime(golem.died_at),
          Revoked: golem.revoked && golem.revoked_at && formatTime(golem.revoked_at),
          "ERC-8004 id": golem.agent?.id,
          "Spent this month":
            isPaid &&
            (fees === undefined ? (
              "…"
            ) : (
              <>
                <Money amount={fees} /> <span className="unit">from credit and its wallet</span>
              </>
            )),
          Allowance: isPaid && state !== "revoked" && (
            <>
              <Money amount={golem.allowance} /> of credit, {formatUsdc(golem.spent_this_month)} used
            </>
          ),
        }}
      />
      <div className="row">
        <Link className="button small" href={`/knowledge/${golem.id}`}>
          Knowledge
        </Link>
        <Link className="button small" href={`/vault?golem=${golem.id}`}>
          Backups
        </Link>
        {state !== "revoked" && (
          <>
            {isPaid && (
              <button type="button" className="small" onClick={() => setDialog("allowance")}>
                Set allowance
              </button>
            )}
            <button type="button" className="small danger" onClick={() => setDialog("revoke")}>
              Revoke
            </button>
          </>
        )}
      </div>
      {dialog === "allowance" && <Allowance golem={golem} onClose={close} />}
      {dialog === "revoke" && <Revoke golem={golem} onClose={close} />}
    </section>
  );
}

interface DialogProps {
  golem: Golem;
  onClose: () => void;
}

function Allowance({ golem, onClose }: DialogProps): ReactNode {
  const [{ http }, cache, [text, setText]] = [
    useSession(),
    useQueryClient(),
    useState(formatUsdc(golem.allowance)),
  ];
  const action = async () => {
    const allowance = parseUsdc(text).toString();
    await http.PUT("/v1/styx/golems/{golem}/allowance", {
      params: { path: { golem: golem.id } },
      body: { allowance },
    });
    await cache.invalidateQueries({ queryKey: ["golems"] });
    toast(`${golem.name} may spend ${formatUsdc(allowance)} USDC of credit a month.`);
    onClose();
  };
  return (
    <Dialog title={`${golem.name}'s allowance`} onClose={onClose}>
      <Form submit="Save" action={action} onCancel={onClose}>
        <Input
          label="USDC a month"
          hint="Of your credit, in each UTC month. What it pays from its own wallet is not counted."
          inputMode="decimal"
          required
          value={text}
          onChange={setText}
        />
      </Form>
    </Dialog>
  );
}

function Revoke({ golem, onClose }: DialogProps): ReactNode {
  const [account, cache] = [useAccount(), useQueryClient()];
  const action = async () => {
    await account.revoke(golem.id);
    await cache.invalidateQueries({ queryKey: ["golems"] });
    toast(`${golem.name} is revoked, and your other golems have a new key.`);
    onClose();
  };
  return (
    <Dialog title={`Revoke ${golem.name}?`} onClose={onClose}>
      <Form danger submit="Revoke and change the key" action={action} onCancel={onClose}>
        <p>
          It loses its access for good. Your other golems get a new key at their next contact, so it cannot
          read what they write from then on. Its backups stay, and you can still read them.
        </p>
        <Notice tone="warn">
          Only its newest backup is renewed. If that may be a thief&apos;s, pin an older one in the Vault.
        </Notice>
      </Form>
    </Dialog>
  );
}
