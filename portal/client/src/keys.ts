// The key hierarchy: wallet → root → one storage encryption key (SEK) per epoch.

import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";

import { concat, fromHex, toHex, u32, utf8, type Hex } from "./bytes.js";
import { canonical, isSecretKey } from "./ecdsa.js";

/** What opens an owner's objects. `seks[e - 1]` is the key of epoch e. A worker can be sent one. */
export interface Keyring {
  owner: string;
  rootSigner: string;
  seks: Uint8Array[];
}

/** The text that a wallet signs to reach its root. Changing one byte of it would lose every backup. */
export function keyMessage(generation: number): string {
  return [
    "Unlock my Styx memory.",
    "",
    "Whoever has this signature can read and delete everything that my agents back up, and add agents to my " +
      "account. Sign only in a Styx app that you trust. It sends no transaction.",
    "",
    "Version: 1",
    `Root generation: ${generation}`,
  ].join("\n");
}

/** `label` names the key's use, and `subject` has a fixed length for each label. */
export function derive(
  secret: Uint8Array,
  label: string,
  subject: Uint8Array = new Uint8Array(),
): Uint8Array {
  return hkdf(sha256, secret, utf8("styx/v1"), concat(utf8(`styx/v1/${label}`), subject), 32);
}

/** The root that a signature of the key message gives. `null` for a smart wallet's. */
export function rootOf(signature: string): Uint8Array | null {
  const low = canonical(fromHex(signature));
  return low && derive(low.toBytes("compact"), "root");
}

export function sekOf(root: Uint8Array, epoch: number): Uint8Array {
  return derive(root, "sek", u32(epoch));
}

export function fingerprintOf(sek: Uint8Array): Hex {
  return toHex(derive(sek, "fingerprint"));
}

/** The key that signs rosters, and signs in when only the recovery code is left. */
export function rootSignerKey(root: Uint8Array): Uint8Array {
  for (let attempt = 0; ; attempt++) {
    const key = derive(root, "signer", u32(attempt));
    if (isSecretKey(key)) return key;
  }
}
