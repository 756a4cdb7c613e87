// Pairing: the golem shows its public key, and the owner hands it an envelope with the storage keys.

import { useQueryClient } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { parsePairingRequest, type PairingRequest } from "styx-client/internal/codes";
import { StyxError } from "styx-client/internal/errors";
import { parseUsdc } from "styx-client/internal/money";
import { active } from "styx-client/internal/roster";

import { Dialog } from "../../ui/Dialog";
import { Field, Form, Input, PRIVATE } from "../../ui/forms";
import { Facts } from "../../ui/layout";
import { Notice } from "../../ui/states";
import { Snippet } from "../../ui/values";
import { SERVER_URL, useAccount, useSession } from "../../visit/context";

const AT_THIS_SERVER = `export BARDO_STYX_URL=${/^[\w:/.-]+$/.test(SERVER_URL) ? SERVER_URL : `'${SERVER_URL.replaceAll("'", "%27")}'`}`;

export function Enrol({ onClose }: { onClose: () => void }): ReactNode {
  const [text, setText] = useState("");
  const [request, setRequest] = useState<PairingRequest | null>(null);
  const [envelope, setEnvelope] = useState<string | null>(null);
  // Each step is a dialog of its own, so that the focus moves to it.
  if (request && envelope) {
    return (
      <Dialog key="envelope" title={`${request.name} is enrolled`} onClose={onClose}>
        <p>Hand it its keys by running this on its machine. The envelope opens for that golem alone.</p>
        <Snippet text={`golem init --envelope ${envelope}`} what="the command with the envelope" />
        <p className="small muted">If you lose it, enrol the same request again.</p>
        <div className="row end">
          <button type="button" className="primary" onClick={onClose}>
            Done
          </button>
        </div>
      </Dialog>
    );
  }
  if (request) {
    return (
      <Dialog key="approve" title={`Approve ${request.name}?`} onClose={onClose}>
        <Approve request={request} onCancel={() => setRequest(null)} onEnrolled={setEnvelope} />
      </Dialog>
    );
  }
  return (
    <Dialog key="request" title="Enrol a golem" onClose={onClose}>
      <Form submit="Continue" action={() => setRequest(parsePairingRequest(text))} onCancel={onClose}>
        <p>On the golem&apos;s machine, with a name of your choice, run:</p>
        <Snippet
          text={`${AT_THIS_SERVER}\ngolem init --pair --name ada`}
          what="the command that starts pairing"
        />
        <Field
          label="Pairing request"
          hint="Paste what it prints. The request starts with styxpair1, and holds no secret."
        >
          {(props) => (
            <textarea
              {...PRIVATE}
              {...props}
              className="mono"
              rows={3}
              required
              value={text}
              onChange={(event) => setText(event.target.value)}
            />
          )}
        </Field>
      </Form>
    </Dialog>
  );
}

function parseAgentId(text: string): number | undefined {
  if (!text.trim()) return undefined;
  if (/^\d+$/.test(text.trim()) && Number.isSafeInteger(Number(text))) return Number(text);
  throw new StyxError("invalid_request", "An ERC-8004 id is a whole number, such as 42.");
}

interface ApproveProps {
  request: PairingRequest;
  onCancel: () => void;
  onEnrolled: (envelope: string) => void;
}

function Approve({ request, onCancel, onEnrolled }: ApproveProps): ReactNode {
  const [{ info }, account, cache] = [useSession(), useAccount(), useQueryClient()];
  const [[allowance, setAllowance], [agentId, setAgentId]] = [useState(""), useState("")];
  const [member] = useState(() => active(account.roster).find(({ golem }) => golem === request.golem));
  const action = async () => {
    const terms = {
      allowance: allowance.trim() ? parseUsdc(allowance) : undefined,
      agentId: parseAgentId(agentId),
    };
    const envelope = await account.enrol({ ...request, name: member?.name ?? request.name }, terms);
    await cache.invalidateQueries({ queryKey: ["golems"] });
    onEnrolled(envelope);
  };
  return (
    <Form submit="Approve" action={action} onCancel={onCancel}>
      <Facts items={{ Name: request.name, Address: <code>{request.golem}</code> }} />
      {member ? (
        <Notice tone="info">
          This key is enrolled already, as {member.name}. Approve it to get its envelope again.
        </Notice>
      ) : (
        <Notice tone="warn">
          Check that the golem printed this same address. Once approved, it can read every backup that you
          have.
        </Notice>
      )}
      {info.payments !== "free" && (
        <Input
          label="Allowance, in USDC a month"
          hint={`What it may spend of your credit. Left empty, it ${member ? "stays as it is" : "is 15"}.`}
          inputMode="decimal"
          value={allowance}
          onChange={setAllowance}
        />
      )}
      {info.identity_registry && (
        <Input
          label="ERC-8004 id"
          hint={`One that your wallet owns in ${info.identity_registry}. ${info.agent_required ? "This server needs one." : "Optional."}`}
          inputMode="numeric"
          required={info.agent_required && !member}
          value={agentId}
          onChange={setAgentId}
        />
      )}
    </Form>
  );
}
