import { sha256 } from "@noble/hashes/sha2.js";

import { toHex } from "../bytes.js";
import { addressOfSecret } from "../ecdsa.js";
import { StyxError } from "../errors.js";
import { body, uploading } from "../http.js";
import { extensionPrice, TTLS } from "../prices.js";
import { parseHeader } from "../sealed/header.js";
import type { Session } from "../session.js";
import { download, entriesOf, fetchEntry } from "../vault.js";
import { bytesOf, golemKeyOf, joined, type Keeper } from "./keeper.js";
import type { Till } from "./till.js";
import type { StoreOptions, Vault, VaultEntry } from "./types.js";

export function vaultOf(session: Session, keeper: Keeper, till: Till): Vault {
  async function store(name: string, sealed: Uint8Array, options: StoreOptions): Promise<VaultEntry> {
    const { payments, vault_prices } = session.info;
    const ttl = options.ttl ?? (payments === "free" ? undefined : "90d");
    if (ttl && !TTLS.includes(ttl))
      throw new StyxError("invalid_request", `A ttl is one of ${TTLS.join(", ")}.`);
    const bytes = new Blob([sealed as BlobPart]);
    const request = async (headers: Record<string, string>) => {
      const call = session.http.POST("/v1/styx/entries", {
        params: { query: { ttl } },
        ...uploading(bytes, headers),
      });
      return (await body(call)) as VaultEntry;
    };
    const price = ttl ? extensionPrice(vault_prices, ttl, bytes.size) : 0n;
    return till.pay({ name: `store ${name} ${ttl ?? ""}`, price, request }, options.maxSpend);
  }

  /** Ends a download that `read` leaves unfinished. */
  async function downloading<T>(read: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const done = new AbortController();
    return read(done.signal).finally(() => done.abort());
  }

  return {
    list: ({ golem, type } = {}) => entriesOf(session, { golem: golem?.toLowerCase(), type }),

    async get(id) {
      const entry = await fetchEntry(session, id.toLowerCase());
      return downloading((signal) => keeper.openFrom(entry, () => download(session, entry.id, signal)));
    },

    async put(content, options) {
      const [bytes, key] = [bytesOf(content), golemKeyOf(options.author)];
      // Each sealing differs, so a repeat is known by what was sealed.
      const name = `${addressOfSecret(key)} ${toHex(sha256(bytes))}`;
      key.fill(0);
      return store(name, await keeper.seal(bytes, options.author), options);
    },

    getSealed: (id) =>
      downloading(async (signal) => {
        const [source, parts] = [await download(session, id, signal), [] as Uint8Array[]];
        for (let part; (part = await source());) parts.push(part);
        return joined(parts);
      }),

    putSealed: async (sealed, options = {}) => store(parseHeader(bytesOf(sealed)).id, sealed, options),
  };
}
