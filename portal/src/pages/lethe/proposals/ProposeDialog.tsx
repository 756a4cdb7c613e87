import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { StyxError } from "styx-client/internal/errors";
import { formatUsdc, parseUsdc } from "styx-client/internal/money";

import { Input, Select } from "../../../ui/forms";
import { useSession } from "../../../visit/context";
import { RemarkDialog } from "../../shared/RemarkDialog";
import { ANONYMOUS, domainOptions, feeBounds, quotaBounds } from "../names";

export function ProposeDialog({
  lethe,
  onClose,
}: {
  lethe: Api["LetheInfo"];
  onClose: () => void;
}): ReactNode {
  const [{ http }, [domain, setDomain]] = [useSession(), useState(lethe.domains[0]?.name ?? "")];
  const [[quota, setQuota], [fee, setFee]] = [useState(""), useState("")];
  const now = lethe.domains.find(({ name }) => name === domain);
  const send = async (reason: string) => {
    const micros = fee.trim() ? parseUsdc(fee) : undefined;
    if (!quota && micros === undefined)
      throw new StyxError("invalid_request", "Give a quota, a fee or both.");
    if (micros !== undefined && (micros < BigInt(lethe.min_fee) || micros > BigInt(lethe.max_fee)))
      throw new StyxError("invalid_request", `This server allows a fee of ${feeBounds(lethe)}.`);
    const body = { domain, quota: quota ? Number(quota) : undefined, fee: micros?.toString(), reason };
    await http.POST("/v1/styx/lethe/proposals", { body });
  };
  return (
    <RemarkDialog
      title="Propose a change"
      label="Reason"
      hint={`Anyone can read it. ${ANONYMOUS}`}
      submit="Propose it"
      done="The proposal is open, with your vote for it."
      send={send}
      onClose={onClose}
    >
      <p>Leave empty what should stay. You can have one proposal open at a time, and are not named.</p>
      <Select label="Domain" options={domainOptions(lethe)} value={domain} onChange={setDomain} />
      <Input
        label="Quota"
        hint={`${quotaBounds(lethe)} from one owner. Now ${now?.quota ?? "–"}.`}
        type="number"
        min={lethe.min_quota}
        max={lethe.max_quota}
        value={quota}
        onChange={setQuota}
      />
      <Input
        label="Fee"
        hint={`${feeBounds(lethe)}. Now ${now ? formatUsdc(now.fee) : "–"}.`}
        inputMode="decimal"
        value={fee}
        onChange={setFee}
      />
    </RemarkDialog>
  );
}
