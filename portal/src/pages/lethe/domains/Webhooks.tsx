// The URLs to which an owner has each Pulse sent.

import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { sentence } from "styx-client/internal/errors";
import { body } from "styx-client/internal/http";

import { Dialog } from "../../../ui/Dialog";
import { formatTime } from "../../../ui/format";
import { Form, Input } from "../../../ui/forms";
import { Card } from "../../../ui/layout";
import { Badge, Loaded, Notice } from "../../../ui/states";
import { Table } from "../../../ui/Table";
import { Snippet } from "../../../ui/values";
import { useSession } from "../../../visit/context";
import { ActDialog } from "../../shared/ActDialog";
import { useChanged } from "../../shared/queries";
import { DomainPicker } from "../DomainPicker";
import { Opener } from "../labels";

/** The first Pulse is sent at once, and its outcome is worth waiting for. */
const FIRST_TRY_POLL_MS = 1_000;

export function Webhooks({ lethe }: { lethe: Api["LetheInfo"] }): ReactNode {
  const { http } = useSession();
  const hooks = useQuery({
    queryKey: ["lethe", "webhooks"],
    queryFn: async () => (await body(http.GET("/v1/styx/lethe/pulse/subscriptions"))).items,
    refetchInterval: ({ state }) =>
      state.data?.some((hook) => !hook.delivered_until && !hook.failure && !hook.ended)
        ? FIRST_TRY_POLL_MS
        : false,
  });
  const add = (
    <Opener className="small" dialog={(close) => <AddWebhook lethe={lethe} onClose={close} />}>
      <Plus aria-hidden /> Add a webhook
    </Opener>
  );
  return (
    <Card title="Your webhooks" actions={add}>
      <Loaded query={hooks}>
        {(items) =>
          items.length === 0 ? (
            <p className="muted">
              You have none. A member can have each Pulse sent, signed, to as many as five URLs.
            </p>
          ) : (
            <Table
              caption="Your webhooks"
              rows={items}
              rowKey={({ id }) => id}
              columns={[
                { heading: "URL", cell: ({ url }) => <code className="written">{url}</code> },
                { heading: "Domains", cell: ({ domains }) => domains.join(", ") || "All" },
                { heading: "State", cell: (hook) => <Delivery hook={hook} /> },
                {
                  heading: "Actions",
                  end: true,
                  unheaded: true,
                  cell: (hook) => (
                    <Opener
                      className="small danger"
                      dialog={(close) => <EndWebhook hook={hook} onClose={close} />}
                    >
                      End
                    </Opener>
                  ),
                },
              ]}
            />
          )
        }
      </Loaded>
    </Card>
  );
}

function Delivery({ hook: { ended, failure, delivered_until } }: { hook: Api["Subscription"] }): ReactNode {
  if (ended || failure) {
    return (
      <>
        <Badge tone={ended ? "bad" : "warn"}>{ended ? "Given up after a week" : "Failing"}</Badge>
        {failure && <p className="small muted written">{sentence(failure)}</p>}
      </>
    );
  }
  if (!delivered_until) return <Badge>Sending the first</Badge>;
  return (
    <>
      <Badge tone="good">Delivered</Badge>
      <p className="small muted">Up to {formatTime(delivered_until)}</p>
    </>
  );
}

function AddWebhook({ lethe, onClose }: { lethe: Api["LetheInfo"]; onClose: () => void }): ReactNode {
  const [{ http }, changed] = [useSession(), useChanged()];
  const [[url, setUrl], [domains, setDomains]] = [useState(""), useState<string[]>([])];
  const [secret, setSecret] = useState<string | null>();
  const action = async () => {
    const added = await body(
      http.POST("/v1/styx/lethe/pulse/subscriptions", { body: { url: url.trim(), domains } }),
    );
    setSecret(added.secret);
    changed();
  };
  if (secret) {
    return (
      <Dialog title="The webhook's secret" onClose={onClose}>
        <Notice tone="warn" title="Copy it now. It is shown only once">
          Give it to a Standard Webhooks library, to check that each Pulse comes from this server.
        </Notice>
        <Snippet text={secret} what="the secret" />
        <div className="row end">
          <button type="button" className="primary" autoFocus onClick={onClose}>
            I have copied it
          </button>
        </div>
      </Dialog>
    );
  }
  return (
    <Dialog title="Add a webhook" onClose={onClose}>
      <Form submit="Add it" action={action} onCancel={onClose}>
        <Input
          label="URL"
          hint="HTTPS, at a public address. The latest Pulse is sent to it at once."
          type="url"
          required
          value={url}
          onChange={setUrl}
        />
        <DomainPicker lethe={lethe} chosen={domains} onChange={setDomains} />
      </Form>
    </Dialog>
  );
}

function EndWebhook({ hook, onClose }: { hook: Api["Subscription"]; onClose: () => void }): ReactNode {
  const [{ http }, params] = [useSession(), { path: { subscription: hook.id } }];
  return (
    <ActDialog
      danger
      title="End this webhook"
      submit="End it"
      done="The webhook has ended."
      send={() => http.DELETE("/v1/styx/lethe/pulse/subscriptions/{subscription}", { params })}
      onClose={onClose}
    >
      <p className="written">
        No more Pulses go to <code>{hook.url}</code>. If you add it again, it gets a new secret.
      </p>
    </ActDialog>
  );
}
