// The plain, fixed-size start of a sealed object.

import type { Api } from "../api.js";
import { concat, fromHex, randomBytes, toHex, u32, utf8, type Hex } from "../bytes.js";
import { StyxError } from "../errors.js";
import { cipherFrom } from "./chunks.js";
import { damaged, unsupported } from "./refusals.js";

export const HEADER_BYTES = 162;

const MAGIC = "0x53545958";
const VERSION = 1;
const [EARLIEST_MS, LATEST_MS] = [-62_135_596_800_000, 253_402_128_000_000];

/** In the order of their codes, from 1. */
export const OBJECT_TYPES: Api["ObjectType"][] = [
  "grimoire_bundle",
  "grimoire_delta",
  "death_testament",
  "playbook",
  "dream_journal",
  "file",
  "clade_batch",
  "golem_state",
];

export interface Header {
  type: Api["ObjectType"];
  owner: Hex;
  golem: Hex;
  epoch: number;
  fingerprint: Hex;
  id: string;
  sequence: number;
  previous: string | null;
  /** In Unix milliseconds, by the author's clock. */
  sealed_at: number;
  salt: Hex;
}

function uuid(bytes: Uint8Array): string {
  return toHex(bytes).replace(/^0x(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

function i64(value: number): Uint8Array {
  const bytes = new Uint8Array(8);
  new DataView(bytes.buffer).setBigInt64(0, BigInt(value));
  return bytes;
}

/** A UUID of version 7, as golems make them. */
export function newId(now: number): string {
  const bytes = concat(i64(now).subarray(2), randomBytes(10));
  const view = new DataView(bytes.buffer);
  view.setUint8(6, 0x70 | (view.getUint8(6) & 0x0f));
  view.setUint8(8, 0x80 | (view.getUint8(8) & 0x3f));
  return uuid(bytes);
}

export function headerBytes(header: Header): Uint8Array<ArrayBuffer> {
  const id = (text: string | null) => (text ? fromHex(text.replaceAll("-", "")) : new Uint8Array(16));
  return concat(
    fromHex(MAGIC),
    Uint8Array.of(VERSION, OBJECT_TYPES.indexOf(header.type) + 1),
    fromHex(header.owner),
    fromHex(header.golem),
    u32(header.epoch),
    fromHex(header.fingerprint),
    id(header.id),
    i64(header.sequence),
    id(header.previous),
    i64(header.sealed_at),
    fromHex(header.salt),
  );
}

/** The object's own key, which every field of its header goes into. */
export function cipherOf(header: Header, sek: Uint8Array, use: KeyUsage): Promise<CryptoKey> {
  return cipherFrom(sek, fromHex(header.salt), concat(utf8("styx/v1/object"), headerBytes(header)), use);
}

export function parseHeader(bytes: Uint8Array): Header {
  const at = (offset: number, length: number) => bytes.subarray(offset, offset + length);
  if (toHex(at(0, 4)) !== MAGIC) {
    throw new StyxError("not_sealed", "This entry is damaged: its bytes are not a sealed object.");
  }
  const [version, code] = at(4, 2);
  if (version === undefined || code === undefined) throw damaged("it ends within its header");
  if (version !== VERSION) throw unsupported(`format version ${version}`);
  const type = OBJECT_TYPES[code - 1];
  if (!type) throw unsupported(`type ${code}`);
  if (bytes.length < HEADER_BYTES) throw damaged("it ends within its header");

  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const [sequence, time] = [Number(view.getBigUint64(98)), Number(view.getBigInt64(122))];
  if (sequence < 1 || !Number.isSafeInteger(sequence) || time < EARLIEST_MS || time > LATEST_MS) {
    throw damaged("a number in its header is out of range");
  }
  return {
    type,
    owner: toHex(at(6, 20)),
    golem: toHex(at(26, 20)),
    epoch: view.getUint32(46),
    fingerprint: toHex(at(50, 32)),
    id: uuid(at(82, 16)),
    sequence,
    previous: at(106, 16).some(Boolean) ? uuid(at(106, 16)) : null,
    sealed_at: time,
    salt: toHex(at(130, 32)),
  };
}
