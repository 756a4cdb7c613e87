// Signing in by each kind of custody.

import { SERVER_URL, type Visit } from "../../app/context";
import { Account } from "../../styx/account";
import type { Secret } from "../../styx/codes";
import { rootSignerKey } from "../../styx/keys";
import { RosterMemory } from "../../styx/memory";
import { Session } from "../../styx/session";
import { keySigner, type Signer } from "../../styx/signer";
import { unlockByWallet } from "../../styx/unlock";
import { walletSigner, type Wallet } from "../../styx/wallets";
import { store } from "../../ui/preferences";

/** A session stands even without the keys: credit, and the operator's view, need none. */
async function begin(session: Session, unlock: (memory: RosterMemory) => Promise<Account>): Promise<Visit> {
  const memory = new RosterMemory(store, SERVER_URL, session.owner, session.signer.address);
  const attempt = async () => {
    memory.checkOwner();
    return unlock(memory);
  };
  return {
    session,
    memory,
    account: await attempt().catch((error: unknown) => error as Error),
    unlock: attempt,
  };
}

async function bySigner(signer: Signer): Promise<Visit> {
  const session = await Session.open(SERVER_URL, signer, "wallet");
  return begin(session, (memory) => unlockByWallet(session, memory));
}

export async function byWallet(wallet: Wallet, lock: (reason: string) => void): Promise<Visit> {
  let visit: Visit | null = null;
  const signer = await walletSigner(wallet, () => {
    if (visit) lock(`The page locked because ${wallet.info.name} was locked, or moved to another account.`);
  });
  visit = await bySigner(signer);
  return visit;
}

export async function bySecret(secret: Secret): Promise<Visit> {
  if (secret.kind === "key") return bySigner(keySigner(secret.key));
  const { root } = secret;
  const session = await Session.open(SERVER_URL, keySigner(rootSignerKey(root)), "root");
  session.signal.addEventListener("abort", () => root.fill(0));
  return begin(session, (memory) => Account.unlock(session, root, memory));
}
