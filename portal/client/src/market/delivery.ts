// Handing an artifact's key to one buyer, by X25519.

import { x25519 } from "@noble/curves/ed25519.js";

import { concat, fromHex, randomBytes, toHex, utf8, type Hex } from "../bytes.js";
import { StyxError } from "../errors.js";
import { derive } from "../keys.js";
import { cipherFrom } from "../sealed/chunks.js";
import { idBytes } from "./artifact.js";

const VERSION = 1;
/** A version, an ephemeral public key, the encrypted key and its tag. */
const WRAPPED_BYTES = 1 + 32 + 32 + 16;
/** Each of these keys encrypts once, so the nonce can be zero. */
const GCM = { name: "AES-GCM", iv: new Uint8Array(12) };

/** Whoever has the buyer's keys can make it again, so a golem can collect what was bought here. */
export function buyerKeyOf(sek: Uint8Array, listing: string): Uint8Array {
  return derive(sek, "buyer", idBytes(listing));
}

export function publicKeyOf(secret: Uint8Array): Hex {
  return toHex(x25519.getPublicKey(secret));
}

function agree(ours: Uint8Array, theirs: Uint8Array): Uint8Array {
  try {
    return x25519.getSharedSecret(ours, theirs);
  } catch {
    throw new StyxError(
      "weak_key",
      "This X25519 key is of low order, so anyone could open what is wrapped for it.",
    );
  }
}

function cipherOf(shared: Uint8Array, salt: Uint8Array, listing: string, use: KeyUsage): Promise<CryptoKey> {
  const cipher = cipherFrom(shared, salt, concat(utf8("styx/v1/delivery"), idBytes(listing)), use);
  shared.fill(0);
  return cipher;
}

export async function wrapKey(key: Uint8Array, buyer: string, listing: string): Promise<Hex> {
  const [secret, theirs] = [randomBytes(32), fromHex(buyer)];
  const ephemeral = x25519.getPublicKey(secret);
  const cipher = await cipherOf(agree(secret, theirs), concat(ephemeral, theirs), listing, "encrypt");
  secret.fill(0);
  const sealed = await crypto.subtle.encrypt(GCM, cipher, Uint8Array.from(key));
  return toHex(concat(Uint8Array.of(VERSION), ephemeral, new Uint8Array(sealed)));
}

export async function unwrapKey(secret: Uint8Array, wrapped: string, listing: string): Promise<Uint8Array> {
  try {
    const bytes = fromHex(wrapped);
    if (bytes.length === WRAPPED_BYTES && bytes[0] === VERSION) {
      const ephemeral = bytes.subarray(1, 33);
      const salt = concat(ephemeral, x25519.getPublicKey(secret));
      const cipher = await cipherOf(agree(secret, ephemeral), salt, listing, "decrypt");
      return new Uint8Array(await crypto.subtle.decrypt(GCM, cipher, bytes.slice(33)));
    }
  } catch {
    // Whatever is wrong with it, there is one thing to say.
  }
  throw new StyxError("wrong_key", "The wrapped key was made for another buyer or listing, or is damaged.");
}
