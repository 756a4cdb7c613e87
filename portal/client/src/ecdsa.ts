// secp256k1 as Ethereum uses it.

import { secp256k1 } from "@noble/curves/secp256k1.js";
import { keccak_256 } from "@noble/hashes/sha3.js";

import { concat, fromHex, toHex, type Hex } from "./bytes.js";

export const isSecretKey = secp256k1.utils.isValidSecretKey;

/** Throws if the key is not a point on the curve. */
export function addressOf(publicKey: Uint8Array): Hex {
  return toHex(keccak_256(secp256k1.Point.fromBytes(publicKey).toBytes(false).subarray(1)).subarray(12));
}

/** Compressed. */
export function publicKeyOfSecret(secret: Uint8Array): Hex {
  return toHex(secp256k1.getPublicKey(secret));
}

export function addressOfSecret(secret: Uint8Array): Hex {
  return addressOf(secp256k1.getPublicKey(secret));
}

/** r, low s, and v of 27 or 28. The nonce is deterministic (RFC 6979). */
export function signDigest(digest: Hex, secret: Uint8Array): Hex {
  const signed = secp256k1.sign(fromHex(digest), secret, { prehash: false, format: "recovered" });
  return toHex(concat(signed.subarray(1), Uint8Array.of(27 + (signed[0] ?? 0))));
}

/** A signature with low s, whichever of its four spellings was given. `null` if it is not a key's. */
export function canonical(signature: Uint8Array): InstanceType<typeof secp256k1.Signature> | null {
  const v = signature.length === 65 ? signature[64] : undefined;
  if (v !== 0 && v !== 1 && v !== 27 && v !== 28) return null;
  try {
    const given = secp256k1.Signature.fromBytes(signature.subarray(0, 64), "compact");
    const high = given.hasHighS();
    const s = high ? secp256k1.Point.Fn.ORDER - given.s : given.s;
    return new secp256k1.Signature(given.r, s, (v % 27) ^ Number(high));
  } catch {
    return null;
  }
}

/** The address that signed `digest`, or `null` if the signature is malformed. */
export function recover(digest: Hex, signature: Uint8Array): Hex | null {
  try {
    const key = canonical(signature)?.recoverPublicKey(fromHex(digest));
    return key ? addressOf(key.toBytes(true)) : null;
  } catch {
    return null;
  }
}
