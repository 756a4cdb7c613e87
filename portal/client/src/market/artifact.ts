// An artifact as it is stored: a header, and AES-256-GCM in chunks. Its listing gives its size and hash.

import { concat, fromHex, toHex, utf8, type Hex } from "../bytes.js";
import { StyxError } from "../errors.js";
import { derive } from "../keys.js";
import { CHUNK_BYTES, cipherFrom, encryptedChunks, nonceOf, TAG_BYTES } from "../sealed/chunks.js";

type Bytes = Uint8Array<ArrayBuffer>;

/** What a listing promises of its artifact. */
export interface Promised {
  size: number;
  content_sha256: string;
}

/** The last byte is the version. */
const HEADER = utf8("STYXART\x01");

export function idBytes(listing: string): Uint8Array {
  const bytes = fromHex(listing.replaceAll("-", ""));
  if (bytes.length !== 16) throw new StyxError("untrusted", "Styx gave an id that is not a listing's.");
  return bytes;
}

/** Whoever has the seller's keys can make it again. It gives away no other key. */
export function artifactKeyOf(sek: Uint8Array, listing: string, contentSha256: string): Uint8Array {
  return derive(sek, "listing", concat(idBytes(listing), fromHex(contentSha256)));
}

export async function hashOf(content: Bytes): Promise<Hex> {
  return toHex(new Uint8Array(await crypto.subtle.digest("SHA-256", content)));
}

function cipherOf(key: Uint8Array, use: KeyUsage): Promise<CryptoKey> {
  return cipherFrom(key, HEADER, utf8("styx/v1/artifact"), use);
}

function sealedSize(size: number): number {
  return HEADER.length + size + Math.ceil(size / CHUNK_BYTES) * TAG_BYTES;
}

function wrongSize(): StyxError {
  return new StyxError("wrong_size", "The artifact is not of the size that its listing gives.");
}

export async function sealArtifact(key: Uint8Array, content: Bytes): Promise<Blob> {
  const [cipher, parts] = [await cipherOf(key, "encrypt"), [HEADER] as BlobPart[]];
  for await (const chunk of encryptedChunks(cipher, content)) parts.push(chunk);
  return new Blob(parts);
}

/** Gives `content` back if it is what was promised. */
export async function checkArtifact(content: Bytes, promised: Promised): Promise<Bytes> {
  if (content.length !== promised.size) throw wrongSize();
  if ((await hashOf(content)) === promised.content_sha256) return content;
  throw new StyxError("wrong_hash", "The artifact does not have the SHA-256 that its listing gives.");
}

export async function openArtifact(key: Uint8Array, sealed: Bytes, promised: Promised): Promise<Bytes> {
  if (sealed.length >= HEADER.length && HEADER.some((byte, at) => sealed[at] !== byte)) {
    throw new StyxError("unsupported", "This is not an artifact in a format that this client reads.");
  }
  if (sealed.length !== sealedSize(promised.size)) throw wrongSize();
  const [cipher, content] = [await cipherOf(key, "decrypt"), new Uint8Array(promised.size)];
  for (let index = 0; index * CHUNK_BYTES < content.length; index++) {
    const start = HEADER.length + index * (CHUNK_BYTES + TAG_BYTES);
    const iv = nonceOf(index, (index + 1) * CHUNK_BYTES >= content.length);
    const chunk = await crypto.subtle
      .decrypt({ name: "AES-GCM", iv }, cipher, sealed.subarray(start, start + CHUNK_BYTES + TAG_BYTES))
      .catch(() => {
        throw new StyxError(
          "damaged",
          `Chunk ${index + 1} of the artifact is damaged, or the key is not its key.`,
        );
      });
    content.set(new Uint8Array(chunk), index * CHUNK_BYTES);
  }
  return checkArtifact(content, promised);
}
