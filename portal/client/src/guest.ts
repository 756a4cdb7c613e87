// A wallet that buys without signing in. It signs the payment, and nothing else.

import type { Api } from "./api.js";
import { httpFor, type Http } from "./http.js";
import type { Payer } from "./pay.js";
import { serverInfo } from "./session.js";
import { walletSigner, type Wallet } from "./wallets.js";

export type Buyer = Payer & { http: Http };

/** By address, so that a second try finds the order of the first. */
const guests = new Map<string, Buyer>();

/** `info` is what the buyer was shown: the network and the treasury that are signed for. */
export async function guestOf(url: string, wallet: Wallet, info: Api["ServerInfo"]): Promise<Buyer> {
  const skew = Date.parse((await serverInfo(url)).time) - Date.now();
  const signer = await walletSigner(wallet, () => undefined);
  const earlier = guests.get(signer.address);
  earlier?.wallet?.forget();
  const guest = Object.assign(earlier ?? {}, {
    info,
    wallet: signer,
    now: () => Date.now() + skew,
    http: httpFor(url),
  });
  guests.set(signer.address, guest);
  return guest;
}
