// The ECIES envelope that carries a keyring to a golem.

import { decrypt, encrypt } from "eciesjs";

import { concat, fromHex, toHex, type Hex } from "./bytes.js";
import { StyxError } from "./errors.js";
import type { Keyring } from "./keys.js";

const VERSION = 1;
const HEAD_BYTES = 41;
const SEK_BYTES = 32;

export function wrap({ owner, rootSigner, seks }: Keyring, publicKey: string): Hex {
  const plain = concat(Uint8Array.of(VERSION), fromHex(owner), fromHex(rootSigner), ...seks);
  const envelope = toHex(encrypt(fromHex(publicKey), plain));
  plain.fill(0);
  return envelope;
}

/** Anyone can make an envelope. Trust one only if its keys match a roster that you trust. */
export function unwrap(envelope: string, secret: Uint8Array): Keyring {
  const refusal = new StyxError("wrong_key", "The envelope was made for another key, or is damaged.");
  let plain: Uint8Array;
  try {
    plain = decrypt(secret, fromHex(envelope));
  } catch {
    throw refusal;
  }
  const epochs = (plain.length - HEAD_BYTES) / SEK_BYTES;
  if (plain[0] !== VERSION || epochs < 1 || !Number.isInteger(epochs)) throw refusal;
  const sek = (at: number) => Uint8Array.from(plain.subarray(at, at + SEK_BYTES));
  const keys = {
    owner: toHex(plain.subarray(1, 21)),
    rootSigner: toHex(plain.subarray(21, HEAD_BYTES)),
    seks: Array.from({ length: epochs }, (_, index) => sek(HEAD_BYTES + index * SEK_BYTES)),
  };
  plain.fill(0);
  return keys;
}
