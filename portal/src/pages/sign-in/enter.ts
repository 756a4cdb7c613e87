// Signing in by each kind of custody.

import type { Secret } from "styx-client/internal/codes";
import { enterBySecret, enterBySigner, type Entrance } from "styx-client/internal/enter";
import { walletSigner, type Wallet } from "styx-client/internal/wallets";

import { store } from "../../ui/preferences";
import { SERVER_URL, type Visit } from "../../visit/context";

/** A session stands even without the keys: credit, and the operator's view, need none. */
async function begin(entrance: Entrance): Promise<Visit> {
  return { ...entrance, account: await entrance.unlock().catch((error: unknown) => error as Error) };
}

export async function byWallet(wallet: Wallet, lock: (reason: string) => void): Promise<Visit> {
  let visit: Visit | null = null;
  const signer = await walletSigner(wallet, () => {
    if (visit) lock(`The page locked because ${wallet.info.name} was locked, or moved to another account.`);
  });
  visit = await begin(await enterBySigner(SERVER_URL, signer, store));
  return visit;
}

export async function bySecret(secret: Secret): Promise<Visit> {
  return begin(await enterBySecret(SERVER_URL, secret, store));
}
