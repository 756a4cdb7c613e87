// The package's public types. What the server sends keeps the names and forms of the HTTP API.

import type { Api, paths } from "../api.js";

export type VaultEntry = Api["VaultEntry"];
export type Answer = Api["Answer"];
export type LetheAnswer = Api["LetheAnswer"];
export type Listing = Api["Listing"];
export type ListingPage = Api["ListingPage"];
export type Purchase = Api["Purchase"];

type Filters<Path extends keyof paths> = paths[Path]["get"] extends { parameters: { query?: infer Query } }
  ? Omit<Query, "q">
  : never;

/** A private key or a recovery code as text, a viem account, or a browser wallet's EIP-1193 provider. */
export type Credential =
  | string
  | {
      address: string;
      signMessage(parameters: { message: string }): Promise<string>;
      signTypedData(parameters: never): Promise<string>;
    }
  | { request(call: never): Promise<unknown> };

export interface SignInOptions {
  /** Such as `localStorage`. It keeps the newest roster, so that a server cannot undo a revocation. */
  storage?: {
    getItem(name: string): string | null;
    setItem(name: string, value: string): void;
    removeItem(name: string): void;
  };
}

export interface Spending {
  /** The most that this call may cost, in millionths of a USDC. The default is 0.01 USDC. */
  maxSpend?: bigint;
}

export interface SealOptions {
  /** The private key of one of the owner's golems. */
  author: string;
}

export interface StoreOptions extends Spending {
  /** The default is 90 days; on a free server, for good. */
  ttl?: Api["Ttl"];
}

export type QueryOptions = Filters<"/v1/styx/query"> & Spending;
export type LetheOptions = Filters<"/v1/styx/lethe/query"> & Spending;
export type SearchOptions = Filters<"/v1/styx/marketplace/listings">;

/** An object that is whole, and by one of the owner's golems. */
export interface Opened {
  id: string;
  type: VaultEntry["type"];
  /** Its author's address. */
  golem: string;
  content: Uint8Array<ArrayBuffer>;
}

/** An owner that has signed in. */
export interface Styx {
  /** The account's address. */
  readonly owner: string;
  readonly vault: Vault;
  readonly market: Market;
  /** Makes the owner's account unless it has one, and gives its recovery code. */
  createAccount(options?: { invitation?: string }): Promise<string>;
  /** Makes a private key one of the owner's golems unless it is one, and gives its address. */
  enrol(name: string, key: string): Promise<string>;
  /** Encrypts and signs a `file`. Text is taken as UTF-8. */
  seal(content: Uint8Array | string, options: SealOptions): Promise<Uint8Array<ArrayBuffer>>;
  /** Checks and decrypts a sealed object of any type. */
  open(sealed: Uint8Array): Promise<Opened>;
  /** Searches what the owner's golems have made searchable. */
  query(text: string, options?: QueryOptions): Promise<Answer>;
  /** Searches the public commons. */
  queryLethe(text: string, options?: LetheOptions): Promise<LetheAnswer>;
  /** Signs out, and overwrites the keys that it holds. */
  close(): void;
}

export interface Vault {
  /** Newest first. `golem` is an address. */
  list(filter?: { golem?: string; type?: VaultEntry["type"] }): AsyncIterable<VaultEntry>;
  /** Downloads an entry and opens it. */
  get(id: string): Promise<Opened>;
  /** Seals a `file` and stores it. */
  put(content: Uint8Array | string, options: SealOptions & StoreOptions): Promise<VaultEntry>;
  /** An entry's sealed bytes, which are not checked until they are opened. */
  getSealed(id: string): Promise<Uint8Array<ArrayBuffer>>;
  /** Stores what one of the owner's golems has sealed. */
  putSealed(sealed: Uint8Array, options?: StoreOptions): Promise<VaultEntry>;
}

export interface Market {
  /** One page of what is for sale. With no text, the newest. */
  search(text?: string, options?: SearchOptions): Promise<ListingPage>;
  /** Buys a listing, by its id. One that the owner has bought already costs nothing. */
  buy(listing: string, options: Required<Spending>): Promise<Purchase>;
  /** The artifact of a listing that was bought, once its size and SHA-256 have been checked. */
  download(listing: string): Promise<Uint8Array<ArrayBuffer>>;
}
