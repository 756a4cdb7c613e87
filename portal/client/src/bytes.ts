import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";

export { concatBytes as concat, randomBytes, utf8ToBytes as utf8 } from "@noble/hashes/utils.js";

export type Hex = `0x${string}`;

/** As JSON carries bytes and addresses: `0x`, and lower case. */
export function toHex(bytes: Uint8Array): Hex {
  return `0x${bytesToHex(bytes)}`;
}

export function fromHex(hex: string): Uint8Array {
  return hexToBytes(hex.replace(/^0x/i, ""));
}

export function u32(value: number): Uint8Array {
  const bytes = new Uint8Array(4);
  new DataView(bytes.buffer).setUint32(0, value);
  return bytes;
}
