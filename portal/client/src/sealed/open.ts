// Opening a sealed object as its bytes arrive.

import { sha256 } from "@noble/hashes/sha2.js";

import type { Api } from "../api.js";
import { concat, toHex } from "../bytes.js";
import { StyxError } from "../errors.js";
import { fingerprintOf, type Keyring } from "../keys.js";
import { couldWriteIn, type Roster } from "../roster.js";
import * as signed from "../signed.js";
import { CHUNK_BYTES, nonceOf, TAG_BYTES } from "./chunks.js";
import { cipherOf, HEADER_BYTES, parseHeader, type Header } from "./header.js";
import { damaged } from "./refusals.js";
import { Unzstd } from "./unzstd.js";

const SEALED_CHUNK_BYTES = CHUNK_BYTES + TAG_BYTES;
export const SIGNATURE_BYTES = 65;
/** One byte more than a full chunk and a signature shows that a chunk is not the last. */
const LOOK_AHEAD_BYTES = SEALED_CHUNK_BYTES + SIGNATURE_BYTES + 1;

/** Gives the next bytes, or `null` at the end. */
export type Source = () => Promise<Uint8Array | null>;

/** Takes content that is not proven yet. It may keep it, and must show it to nobody until opening has ended. */
export type Sink = (content: Uint8Array) => void;

/** A Vault entry that was asked for, and what an owner holds it to. */
export interface Wanted {
  entry: Pick<Api["VaultEntry"], "id" | "golem" | "type" | "sequence">;
  keys: Keyring;
  roster: Roster;
}

class Intake {
  private held = new Uint8Array();
  private ended = false;

  constructor(private readonly source: Source) {}

  /** The next `count` bytes, or as many as are left. */
  async peek(count: number): Promise<Uint8Array<ArrayBuffer>> {
    while (this.held.length < count && !this.ended) {
      const more = await this.source();
      if (more) this.held = concat(this.held, more);
      else this.ended = true;
    }
    return this.held.subarray(0, count);
  }

  drop(count: number): void {
    this.held = this.held.subarray(count);
  }
}

async function keyOf(header: Header, keys: Keyring): Promise<CryptoKey> {
  if (header.owner !== keys.owner) {
    throw new StyxError(
      "wrong_key",
      "This entry was sealed for another owner, so your key does not open it.",
    );
  }
  const sek = keys.seks[header.epoch - 1];
  if (!sek) {
    throw new StyxError(
      "missing_epoch",
      `This entry needs the key of epoch ${header.epoch}, which you lack.`,
    );
  }
  if (fingerprintOf(sek) !== header.fingerprint) {
    throw new StyxError("wrong_key", "This entry was sealed under another key than your account's.");
  }
  return cipherOf(header, sek, "decrypt");
}

async function decrypt(key: CryptoKey, chunk: BufferSource, index: number, last: boolean) {
  const iv = nonceOf(index, last);
  try {
    return new Uint8Array(await crypto.subtle.decrypt({ name: "AES-GCM", iv }, key, chunk));
  } catch {
    throw damaged(`chunk ${index + 1} was altered, moved or cut short`);
  }
}

/** Once this resolves, what `sink` was given is whole, and is by the golem in the header. */
export async function openSealed(source: Source, keys: Keyring, sink: Sink): Promise<Header> {
  const [intake, content] = [new Intake(source), new Unzstd()];
  const start = await intake.peek(HEADER_BYTES);
  const header = parseHeader(start);
  const [key, hash] = [await keyOf(header, keys), sha256.create().update(start)];
  intake.drop(HEADER_BYTES);

  for (let [index, last] = [0, false]; !last; index++) {
    const ahead = await intake.peek(LOOK_AHEAD_BYTES);
    last = ahead.length < LOOK_AHEAD_BYTES;
    const chunk = ahead.subarray(0, last ? Math.max(ahead.length - SIGNATURE_BYTES, 0) : SEALED_CHUNK_BYTES);
    const packed = await decrypt(key, chunk, index, last);
    hash.update(chunk);
    intake.drop(chunk.length);
    if (last) {
      const signature = toHex(ahead.subarray(chunk.length));
      if (signed.signerOf(signed.sealedObject(toHex(hash.digest())), signature) !== header.golem) {
        throw new StyxError("forged", "This entry is not signed by the golem that it names as its author.");
      }
    }
    for (const block of content.push(packed)) sink(block);
  }
  content.end();
  return header;
}

/** Opens an object, and checks that it is the right one. */
export async function openEntry(
  source: Source,
  { entry, keys, roster }: Wanted,
  sink: Sink,
): Promise<Header> {
  const header = await openSealed(source, keys, sink);
  if ((["id", "golem", "type", "sequence"] as const).some((field) => header[field] !== entry[field])) {
    throw new StyxError(
      "swapped",
      `Styx sent another object than this entry: the bytes are of ${header.id}.`,
    );
  }
  if (!couldWriteIn(roster, header.golem, header.epoch)) {
    const why = `This entry's author, ${header.golem}, was not one of your golems when it was sealed.`;
    throw new StyxError("unknown_author", why);
  }
  return header;
}
