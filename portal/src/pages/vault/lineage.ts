// Reading who a golem descends from, which only its sealed manifests say.

import type { Account } from "../../styx/account";
import type { Api } from "../../styx/api";
import type { Ancestor } from "../../styx/records/types";
import type { Session } from "../../styx/session";
import { Opener } from "./opening/opener";

export type { Ancestor };

interface Queue {
  opener: Opener | null;
  last: Promise<unknown>;
  waiting: number;
}

const queues = new WeakMap<Account, Queue>();

/** Oldest first, and ending with the entry's author. Calls take turns in one worker, which ends with the last. */
export async function readLineage(
  session: Session,
  account: Account,
  entry: Api["VaultEntry"],
  signal?: AbortSignal,
): Promise<Ancestor[]> {
  const queue = queues.get(account) ?? { opener: null, last: Promise.resolve(), waiting: 0 };
  queues.set(account, queue);
  const turn = queue.last.then(() => {
    signal?.throwIfAborted();
    if (!queue.opener || queue.opener.signal.aborted) queue.opener = new Opener(session, account);
    return queue.opener.open("lineage", entry, { signal });
  });
  queue.last = turn.catch(() => undefined);
  queue.waiting++;
  try {
    return await turn;
  } finally {
    if (--queue.waiting === 0) queue.opener?.close();
  }
}
