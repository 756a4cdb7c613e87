// Opening an entry for one small thing that only it says, such as who a golem descends from.

import type { Account } from "styx-client/internal/account";
import type { Api } from "styx-client/internal/api";
import type { Session } from "styx-client/internal/session";

import { Opener, type Result } from "./opener";

interface Queue {
  opener: Opener | null;
  last: Promise<unknown>;
  waiting: number;
}

const queues = new WeakMap<Account, Queue>();

/** Calls take turns in one worker, which ends with the last. */
export async function glance<J extends "lineage" | "state">(
  session: Session,
  account: Account,
  job: J,
  entry: Api["VaultEntry"],
  signal?: AbortSignal,
): Promise<Result<J>> {
  const queue = queues.get(account) ?? { opener: null, last: Promise.resolve(), waiting: 0 };
  queues.set(account, queue);
  const turn = queue.last.then(() => {
    signal?.throwIfAborted();
    if (!queue.opener || queue.opener.signal.aborted) queue.opener = new Opener(session, account);
    return queue.opener.open(job, entry, { signal });
  });
  queue.last = turn.catch(() => undefined);
  queue.waiting++;
  try {
    return await turn;
  } finally {
    if (--queue.waiting === 0) queue.opener?.close();
  }
}
