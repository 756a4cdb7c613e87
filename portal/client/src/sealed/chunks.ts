// The AES-256-GCM chunks of sealed objects and of artifacts.

import { hkdf } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";

/** Of each chunk but the last, before its tag. */
export const CHUNK_BYTES = 65_536;
export const TAG_BYTES = 16;

/** The chunk's place, and whether it is the last: so chunks cannot be moved, dropped or added. */
export function nonceOf(index: number, last: boolean): BufferSource {
  const nonce = new DataView(new ArrayBuffer(12));
  nonce.setUint32(7, index);
  nonce.setUint8(11, Number(last));
  return nonce;
}

export function cipherFrom(
  secret: Uint8Array,
  salt: Uint8Array,
  info: Uint8Array,
  use: KeyUsage,
): Promise<CryptoKey> {
  const raw = hkdf(sha256, secret, salt, info, 32);
  return crypto.subtle.importKey("raw", raw, "AES-GCM", false, [use]).finally(() => raw.fill(0));
}

export async function* encryptedChunks(
  cipher: CryptoKey,
  plain: Uint8Array<ArrayBuffer>,
): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  for (let at = 0; at < plain.length; at += CHUNK_BYTES) {
    const iv = nonceOf(at / CHUNK_BYTES, at + CHUNK_BYTES >= plain.length);
    yield new Uint8Array(
      await crypto.subtle.encrypt({ name: "AES-GCM", iv }, cipher, plain.subarray(at, at + CHUNK_BYTES)),
    );
  }
}
