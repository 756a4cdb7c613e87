import { useInfiniteQuery, useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { body } from "styx-client/internal/http";

import { Dialog } from "../../ui/Dialog";
import { formatBytes, formatTime, formatWord, shorten } from "../../ui/format";
import { Select } from "../../ui/forms";
import { Card, Facts, Page } from "../../ui/layout";
import { Loaded, Notice } from "../../ui/states";
import { More, PAGED, Table, type Column } from "../../ui/Table";
import { Address, Snippet } from "../../ui/values";
import { useAccount, useGolemName, useSession } from "../../visit/context";
import { idleMinutes } from "../../visit/idle";

const ACTORS: Record<string, string> = { owner: "Your wallet", recovery: "Your recovery code" };

export default function AccountPage(): ReactNode {
  return (
    <Page title="Account" lead="Your keys, your quotas, and what was done here.">
      <div className="columns">
        <Identity />
        <Safety />
      </div>
      <Log />
    </Page>
  );
}

function Identity(): ReactNode {
  const [session, { roster }] = [useSession(), useAccount()];
  const usage = useQuery({ queryKey: ["usage"], queryFn: () => body(session.http.GET("/v1/styx/usage")) });
  return (
    <Card title="This account">
      <Loaded query={usage}>
        {({ stored, storage_quota, downloaded, download_quota }) => (
          <Facts
            items={{
              Owner: <Address value={session.owner} />,
              "Signed in by": session.wallet ? <Address value={session.wallet.address} /> : "Recovery code",
              "Key epoch": roster.fingerprints.length,
              Stored: `${formatBytes(stored)} of ${formatBytes(storage_quota)}`,
              "Downloaded today": `${formatBytes(downloaded)} of ${formatBytes(download_quota)}`,
              Server: (
                <>
                  Styx {session.info.version} ·{" "}
                  <a href="assets/licences.txt" target="_blank" rel="noreferrer">
                    Licences
                  </a>
                </>
              ),
            }}
          />
        )}
      </Loaded>
    </Card>
  );
}

function Safety(): ReactNode {
  const [account, minutes, [showing, setShowing]] = [useAccount(), idleMinutes.use(), useState(false)];
  return (
    <Card title="Safety">
      <Select
        label="Lock this page after"
        options={[
          ["5", "5 minutes without use"],
          ["15", "15 minutes without use"],
          ["60", "An hour without use"],
        ]}
        value={minutes}
        onChange={idleMinutes.set}
      />
      <p className="muted">
        If your wallet and your machines are lost, the recovery code still brings back your backups.
      </p>
      <div className="row">
        <button type="button" onClick={() => setShowing(true)}>
          Show the recovery code
        </button>
      </div>
      {showing && (
        <Dialog title="Your recovery code" onClose={() => setShowing(false)}>
          <Notice tone="warn">
            Anyone who has it can read and delete your backups. Nobody from Styx will ask for it.
          </Notice>
          <Snippet text={account.recoveryCode()} what="the recovery code" />
        </Dialog>
      )}
    </Card>
  );
}

function Log(): ReactNode {
  const [{ http }, nameOf] = [useSession(), useGolemName()];
  const log = useInfiniteQuery({
    ...PAGED,
    queryKey: ["audit-log"],
    queryFn: ({ pageParam: cursor }) =>
      body(http.GET("/v1/styx/audit-log", { params: { query: { cursor, limit: 25 } } })),
  });
  const columns: Column<Api["AuditEvent"]>[] = [
    { heading: "When", cell: ({ at }) => <span className="figure">{formatTime(at)}</span> },
    {
      heading: "Who",
      cell: ({ actor, golem }) => (golem ? nameOf(golem) : (ACTORS[actor] ?? formatWord(actor))),
    },
    { heading: "What", cell: ({ action }) => formatWord(action) },
    {
      heading: "Of",
      cell: ({ subject }) => (
        <code title={subject}>
          {subject.replace(/0x[0-9a-f]+|[0-9a-f-]{36}/g, (id) =>
            id.length === 42 ? nameOf(id) : id.length === 36 ? `…${id.slice(-12)}` : shorten(id),
          )}
        </code>
      ),
    },
  ];
  return (
    <Card title="Audit log">
      <Loaded query={log}>
        {({ pages }) => (
          <Table
            caption="What was done, newest first"
            columns={columns}
            rows={pages.flatMap(({ items }) => items)}
          />
        )}
      </Loaded>
      <More query={log} />
    </Card>
  );
}
