import { hashMessage } from "viem/utils";

import type { Hex } from "./bytes.js";
import { addressOfSecret, signDigest } from "./ecdsa.js";
import { StyxError } from "./errors.js";
import { digestOf, type Typed } from "./signed.js";

/** Something that signs for one address: a key in memory, or a wallet. */
export interface Signer {
  readonly address: Hex;
  /** By EIP-191. */
  signText(text: string): Promise<string>;
  /** By EIP-712. */
  signTyped(message: Typed): Promise<string>;
  /** Wipes what it holds. It signs nothing afterwards. */
  forget(): void;
}

export function locked(): StyxError {
  return new StyxError("locked", "The session was closed. Sign in again.");
}

/** It takes `secret` over. */
export function keySigner(secret: Uint8Array): Signer {
  let forgotten = false;
  const sign = (digest: Hex) =>
    forgotten ? Promise.reject(locked()) : Promise.resolve(signDigest(digest, secret));
  return {
    address: addressOfSecret(secret),
    signText: (text) => sign(hashMessage(text)),
    signTyped: (message) => sign(digestOf(message)),
    forget() {
      forgotten = true;
      secret.fill(0);
    },
  };
}
