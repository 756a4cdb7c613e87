// What people copy by hand: recovery codes, private keys and pairing requests.

import { bech32m } from "@scure/base";

import { concat, fromHex, toHex, type Hex } from "./bytes.js";
import { addressOf, isSecretKey } from "./ecdsa.js";
import { StyxError } from "./errors.js";

const VERSION = 1;

/** A key or a recovery code, with room for comments. */
const MAX_KEY_FILE_BYTES = 64 << 10;

/** An owner's secret: its wallet's private key, or the root that its recovery code holds. */
export type Secret = { kind: "key"; key: Uint8Array } | { kind: "root"; root: Uint8Array };

export interface PairingRequest {
  name: string;
  publicKey: Hex;
  golem: Hex;
}

export function isGolemName(name: string): boolean {
  return /^[A-Za-z0-9][\w.-]{0,39}$/.test(name);
}

/** Without the spaces, line ends and dashes that copying adds. */
function compact(text: string): string {
  return text.replace(/[\s\p{Pd}\p{Cf}]/gu, "").toLowerCase();
}

function decode(text: string, prefix: string): Uint8Array | null {
  const code = bech32m.decodeUnsafe(compact(text), false);
  const bytes = code?.prefix === prefix ? bech32m.fromWordsUnsafe(code.words) : undefined;
  return bytes?.[0] === VERSION ? bytes.slice(1) : null;
}

export function recoveryCode(root: Uint8Array): string {
  const code = bech32m.encode("styx", bech32m.toWords(concat(Uint8Array.of(VERSION), root)), false);
  return code.replace(/(.{8})(?=.)/g, "$1-");
}

/** Reads a private key or a recovery code, whichever it is. No message repeats it. */
export function parseSecret(text: string): Secret {
  const lines = text.split(/[\r\n]/).filter((line) => !line.trimStart().startsWith("#"));
  const word = compact(lines.join("")).replace(/^(["'])(.*)\1$/, "$2");
  const refuse = (why: string) => new StyxError("invalid_key", why);
  if (word.startsWith("styxpair"))
    throw refuse("This is a golem's pairing request. Sign in first, then enrol it.");
  if (word.startsWith("styx")) {
    const root = decode(word, "styx");
    if (root?.length === 32) return { kind: "root", root };
    throw refuse("A character of this recovery code is wrong or missing. Check it against your copy.");
  }
  if (/^(0x)?[0-9a-f]{64}$/.test(word)) {
    const key = fromHex(word);
    if (isSecretKey(key)) return { kind: "key", key };
    throw refuse("This is not a secp256k1 private key: it is out of range.");
  }
  if (!word) throw refuse("There is no key or recovery code in it.");
  if (word.startsWith("{"))
    throw refuse("This is JSON. For an encrypted keystore, import it into a browser wallet.");
  if (/^0x[0-9a-f]{40}$/.test(word)) throw refuse("This is an address, not its private key.");
  throw refuse("A private key is 64 hex digits, with or without 0x, and a recovery code starts with styx1.");
}

/** Reads a file as people save it: UTF-8, or UTF-16 with its mark, and lines that start with `#`. */
export async function readKeyFile(file: Blob): Promise<Secret> {
  if (file.size > MAX_KEY_FILE_BYTES) {
    throw new StyxError("invalid_key", `A key file has at most ${MAX_KEY_FILE_BYTES} bytes.`);
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  const mark = toHex(bytes.subarray(0, 2));
  const encoding = mark === "0xfffe" ? "utf-16le" : mark === "0xfeff" ? "utf-16be" : "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  bytes.fill(0);
  return parseSecret(text);
}

/** Takes the request alone, or the command or the whole message in which a golem printed it. */
export function parsePairingRequest(text: string): PairingRequest {
  const from = text.search(/styxpair1/i);
  const words = text.slice(Math.max(from, 0), from + 1_000).split(/\s+/);
  // A terminal may have wrapped it, so it ends at the first word after which its checksum holds.
  for (let count = 1; count <= words.length; count++) {
    const payload = decode(words.slice(0, count).join("").replace(/\W+$/, ""), "styxpair");
    const name = new TextDecoder().decode(payload?.subarray(33));
    if (!payload || !isGolemName(name)) continue;
    const key = payload.subarray(0, 33);
    try {
      return { name, publicKey: toHex(key), golem: addressOf(key) };
    } catch {
      throw new StyxError("invalid_request", "The public key in this request is not a point on secp256k1.");
    }
  }
  const why =
    from < 0
      ? "A pairing request starts with styxpair1."
      : "A character of this pairing request is wrong or missing. Copy it again.";
  throw new StyxError("invalid_request", why);
}
