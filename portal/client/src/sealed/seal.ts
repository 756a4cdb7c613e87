// Sealing content that is in memory.

import { sha256 } from "@noble/hashes/sha2.js";

import { fromHex, randomBytes, toHex, type Hex } from "../bytes.js";
import { StyxError } from "../errors.js";
import { fingerprintOf, type Keyring } from "../keys.js";
import * as signed from "../signed.js";
import type { Signer } from "../signer.js";
import { CHUNK_BYTES, encryptedChunks, TAG_BYTES } from "./chunks.js";
import { cipherOf, HEADER_BYTES, headerBytes, newId, type Header } from "./header.js";
import { SIGNATURE_BYTES } from "./open.js";
import { BLOCK_HEADER_BYTES, FRAME_MAGIC, MAX_BLOCK_BYTES } from "./unzstd.js";

/** The magic number, a byte of flags with none set, and the window. */
const FRAME_HEADER_BYTES = 6;
/** 2^(10 + 7) bytes: one block. */
const WINDOW = 7 << 3;

/** One zstd frame of raw blocks. Neither Node 20 nor a browser can compress to zstd without WebAssembly. */
function framed(content: Uint8Array): Uint8Array<ArrayBuffer> {
  const blocks = Math.max(1, Math.ceil(content.length / MAX_BLOCK_BYTES));
  const frame = new Uint8Array(FRAME_HEADER_BYTES + blocks * BLOCK_HEADER_BYTES + content.length);
  new DataView(frame.buffer).setUint32(0, FRAME_MAGIC, true);
  frame[FRAME_HEADER_BYTES - 1] = WINDOW;
  for (let index = 0; index < blocks; index++) {
    const block = content.subarray(index * MAX_BLOCK_BYTES, (index + 1) * MAX_BLOCK_BYTES);
    const at = FRAME_HEADER_BYTES + index * (BLOCK_HEADER_BYTES + MAX_BLOCK_BYTES);
    const header = (block.length << 3) | Number(index === blocks - 1);
    frame.set([header & 0xff, (header >> 8) & 0xff, header >> 16], at);
    frame.set(block, at + BLOCK_HEADER_BYTES);
  }
  return frame;
}

/** Seals under the newest of `keys`. `author` is a golem. */
export async function seal(
  content: Uint8Array,
  about: Pick<Header, "type" | "sequence" | "previous" | "sealed_at">,
  keys: Keyring,
  author: Signer,
): Promise<Uint8Array<ArrayBuffer>> {
  const sek = keys.seks.at(-1);
  if (!sek) throw new StyxError("missing_epoch", "Your account has no key.");
  const header: Header = {
    ...about,
    owner: keys.owner as Hex,
    golem: author.address,
    epoch: keys.seks.length,
    fingerprint: fingerprintOf(sek),
    id: newId(about.sealed_at),
    salt: toHex(randomBytes(32)),
  };
  const frame = framed(content);
  const tags = Math.ceil(frame.length / CHUNK_BYTES) * TAG_BYTES;
  const sealed = new Uint8Array(HEADER_BYTES + frame.length + tags + SIGNATURE_BYTES);
  sealed.set(headerBytes(header));
  const hash = sha256.create().update(sealed.subarray(0, HEADER_BYTES));
  let at = HEADER_BYTES;
  for await (const chunk of encryptedChunks(await cipherOf(header, sek, "encrypt"), frame)) {
    hash.update(chunk);
    sealed.set(chunk, at);
    at += chunk.length;
  }
  frame.fill(0);
  sealed.set(fromHex(await author.signTyped(signed.sealedObject(toHex(hash.digest())))), at);
  return sealed;
}
