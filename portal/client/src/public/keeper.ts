// An account's keys, and what is done with them in memory.

import type { Account } from "../account.js";
import { utf8 } from "../bytes.js";
import { isGolemName, parseSecret } from "../codes.js";
import { addressOfSecret, publicKeyOfSecret } from "../ecdsa.js";
import type { Entrance } from "../enter.js";
import { hasCode, StyxError } from "../errors.js";
import { active } from "../roster.js";
import { parseHeader } from "../sealed/header.js";
import { openEntry, type Source, type Wanted } from "../sealed/open.js";
import { seal } from "../sealed/seal.js";
import { keySigner } from "../signer.js";
import { makeRoot, openAccount } from "../unlock.js";
import { newestEntry } from "../vault.js";
import type { Opened } from "./types.js";

/** What the server stores. A few bytes can unpack to more than there is memory for. */
const MAX_CONTENT_BYTES = 1 << 30;

function checkSize(bytes: number): void {
  if (bytes > MAX_CONTENT_BYTES)
    throw new StyxError("too_large", "This client holds up to 1 GiB of content.");
}

export function bytesOf(content: unknown): Uint8Array {
  if (typeof content === "string") return utf8(content);
  if (content instanceof Uint8Array) return content;
  throw new StyxError("invalid_request", "Give the content as a Uint8Array or a string.");
}

export function golemKeyOf(text: unknown): Uint8Array {
  const secret = typeof text === "string" ? parseSecret(text) : null;
  if (secret?.kind === "key") return secret.key;
  throw new StyxError("invalid_key", "This takes a golem's private key, as 64 hex digits.");
}

export async function joined(parts: Uint8Array[]): Promise<Uint8Array<ArrayBuffer>> {
  return new Uint8Array(await new Blob(parts as BlobPart[]).arrayBuffer());
}

export class Keeper {
  private unlocked: Promise<Account> | null = null;
  /** Of the last file that each golem sealed here, which the Vault may not have. */
  private readonly sequences = new Map<string, number>();

  constructor(private readonly entrance: Entrance) {}

  /** A wallet is asked for the keys when they are first needed. */
  async account(): Promise<Account> {
    this.entrance.session.signal.throwIfAborted();
    return (this.unlocked ??= this.entrance.unlock().catch((error: unknown) => {
      this.unlocked = null;
      throw error;
    }));
  }

  /** With the newest epoch's key, which a golem that was revoked meanwhile lacks. */
  async refreshed(): Promise<Account> {
    const account = await this.account();
    await account.refresh();
    return account;
  }

  async createAccount(invitation?: string): Promise<string> {
    try {
      return (await this.account()).recoveryCode();
    } catch (error) {
      if (!hasCode(error, "no_account")) throw error;
    }
    const { session, memory } = this.entrance;
    const root = await makeRoot(session, memory);
    // Its code would be the only way back, and a lost reply would take that with it.
    if (!root.repeatable) {
      throw new StyxError(
        "wallet",
        "This wallet's signatures cannot give a key. Make its account in the portal.",
      );
    }
    const account = await openAccount(session, root, memory, invitation);
    this.unlocked = Promise.resolve(account);
    return account.recoveryCode();
  }

  async enrol(name: string, key: string): Promise<string> {
    if (typeof name !== "string" || !isGolemName(name)) {
      const why =
        "A golem's name has up to 40 letters, digits, dots, hyphens and underscores, and starts with a letter or a digit.";
      throw new StyxError("invalid_request", why);
    }
    const secret = golemKeyOf(key);
    const request = { name, publicKey: publicKeyOfSecret(secret), golem: addressOfSecret(secret) };
    secret.fill(0);
    await (await this.account()).enrol(request, {});
    return request.golem;
  }

  async seal(content: Uint8Array, key: string): Promise<Uint8Array<ArrayBuffer>> {
    checkSize(content.length);
    const [{ session }, author] = [this.entrance, keySigner(golemKeyOf(key))];
    try {
      const [account, golem] = [await this.refreshed(), author.address];
      if (!active(account.roster).some((member) => member.golem === golem)) {
        throw new StyxError("unknown_author", `${golem} is not one of your golems, or is revoked.`);
      }
      const newest = await newestEntry(session, { golem, type: "file" }, session.signal);
      const sequence = 1 + Math.max(newest?.sequence ?? 0, this.sequences.get(golem) ?? 0);
      this.sequences.set(golem, sequence);
      const about = { type: "file", sequence, previous: null, sealed_at: session.now() } as const;
      return await seal(content, about, account.keys, author);
    } finally {
      author.forget();
    }
  }

  open(sealed: Uint8Array): Promise<Opened> {
    return this.openFrom(parseHeader(sealed), () => {
      const left = [sealed];
      return Promise.resolve(() => Promise.resolve(left.pop() ?? null));
    });
  }

  /** `begin` may be called twice. */
  async openFrom(entry: Wanted["entry"], begin: () => Promise<Source>): Promise<Opened> {
    const account = await this.account();
    return account.opening(async () => {
      const blocks: Uint8Array[] = [];
      let size = 0;
      const wanted = { entry, keys: account.keys, roster: account.roster };
      const { id, type, golem } = await openEntry(await begin(), wanted, (block) => {
        checkSize((size += block.length));
        blocks.push(block);
      });
      return { id, type, golem, content: await joined(blocks) };
    });
  }
}
