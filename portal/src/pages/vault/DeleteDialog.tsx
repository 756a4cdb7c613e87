import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";
import { randomBytes, toHex } from "styx-client/internal/bytes";
import { hasCode } from "styx-client/internal/errors";

import { entryName } from "../../opening/names";
import { Dialog } from "../../ui/Dialog";
import { formatBytes, formatTime } from "../../ui/format";
import { Form } from "../../ui/forms";
import { Loaded, Notice } from "../../ui/states";
import { toast } from "../../ui/toast";
import { useGolemName, useSession } from "../../visit/context";
import { useChanged, useNewestBundle } from "./queries";
import { isInNewestBackup } from "./renewal";

interface Props {
  entry: Api["VaultEntry"];
  onClose: () => void;
  onDeleted?: () => void;
}

export function DeleteDialog({ entry, onClose, onDeleted }: Props): ReactNode {
  const [{ http }, changed, golem] = [useSession(), useChanged(), useGolemName()(entry.golem)];
  const [newest, [key]] = [useNewestBundle(entry), useState(() => toHex(randomBytes(32)))];
  const action = async () => {
    const request = { params: { path: { id: entry.id } }, headers: { "Idempotency-Key": key } };
    await http.DELETE("/v1/styx/entries/{id}", request).catch((error: unknown) => {
      if (!hasCode(error, "not_found")) throw error;
    });
    toast(`${entryName(entry)} of ${golem} was deleted.`);
    onClose();
    onDeleted?.();
    void changed();
  };
  return (
    <Dialog title={`Delete ${entryName(entry)}?`} onClose={onClose}>
      <Loaded query={newest}>
        {(bundle) => (
          <Form submit="Delete for good" danger action={action} onCancel={onClose}>
            <p>
              {golem} stored these {formatBytes(entry.size)} on {formatTime(entry.created_at, "date")}. They
              cannot be brought back, and the time that was paid for is not refunded.
            </p>
            {isInNewestBackup(entry, bundle) &&
              (entry.type === "grimoire_bundle" ? (
                <Notice tone="warn" title={`This is ${golem}'s newest bundle`}>
                  <p>
                    A restore would have to start from an older one, if there is any, and lose what only this
                    holds.
                  </p>
                </Notice>
              ) : (
                <Notice tone="warn" title={`This is part of ${golem}'s newest backup`}>
                  <p>A restore would lose the changes that this delta holds.</p>
                </Notice>
              ))}
          </Form>
        )}
      </Loaded>
    </Dialog>
  );
}
