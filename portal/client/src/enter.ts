// Signing in as an owner, by a wallet or by the recovery code.

import { Account } from "./account.js";
import type { Secret } from "./codes.js";
import { rootSignerKey } from "./keys.js";
import { RosterMemory, type Store } from "./memory.js";
import { Session } from "./session.js";
import { keySigner, type Signer } from "./signer.js";
import { unlockByWallet } from "./unlock.js";

/** A session, and the way to its account's keys. */
export interface Entrance {
  session: Session;
  memory: RosterMemory;
  /** Tries for the keys. A wallet is asked to sign each time. */
  unlock: () => Promise<Account>;
}

function entranceOf(
  session: Session,
  store: Store,
  unlock: (memory: RosterMemory) => Promise<Account>,
): Entrance {
  const memory = new RosterMemory(store, session.url, session.owner, session.signer.address);
  const attempt = async () => {
    memory.checkOwner();
    return unlock(memory);
  };
  return { session, memory, unlock: attempt };
}

export async function enterBySigner(url: string, signer: Signer, store: Store): Promise<Entrance> {
  const session = await Session.open(url, signer, "wallet");
  return entranceOf(session, store, (memory) => unlockByWallet(session, memory));
}

/** It takes `secret` over. */
export async function enterBySecret(url: string, secret: Secret, store: Store): Promise<Entrance> {
  if (secret.kind === "key") return enterBySigner(url, keySigner(secret.key), store);
  const { root } = secret;
  const session = await Session.open(url, keySigner(rootSignerKey(root)), "root");
  session.signal.addEventListener("abort", () => root.fill(0));
  return entranceOf(session, store, (memory) => Account.unlock(session, root, memory));
}
