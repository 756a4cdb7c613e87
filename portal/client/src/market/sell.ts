// Putting a file on sale, and handing over the key of a direct sale.

import type { Account } from "../account.js";
import type { Api } from "../api.js";
import { toHex, utf8 } from "../bytes.js";
import { StyxError } from "../errors.js";
import { body, uploading } from "../http.js";
import type { Session } from "../session.js";
import { artifactKeyOf, hashOf, sealArtifact } from "./artifact.js";
import { wrapKey } from "./delivery.js";

/** The server's limits, in bytes. The first is checked here so that a larger file is not read. */
const MAX_ARTIFACT_BYTES = 256 * 1024 * 1024;
const MAX_NAME_BYTES = 200;

export type Offer = Omit<Api["ListingTerms"], "kind" | "file_name" | "size" | "content_sha256" | "key_epoch">;

/** The id of each listing that was begun, by its terms: trying again after a lost reply makes no second one. */
const drafts = new WeakMap<Session, Map<string, string>>();

/** A name that a listing cannot have is no reason not to sell the file. */
function nameOf({ name }: File): string | undefined {
  return /^\.|[/\\\p{C}]/u.test(name) || utf8(name).length > MAX_NAME_BYTES ? undefined : name;
}

async function read(file: File): Promise<Uint8Array<ArrayBuffer>> {
  const refuse = (why: string) => new StyxError("invalid_file", why);
  if (file.size === 0) throw refuse(`${file.name} is empty.`);
  if (file.size > MAX_ARTIFACT_BYTES) throw refuse(`${file.name} is over the limit of 256 MiB.`);
  const content = await file.arrayBuffer().catch(() => {
    throw refuse(`${file.name} cannot be read. If it has changed, choose it again.`);
  });
  return new Uint8Array(content);
}

export async function sell(
  session: Session,
  account: Account,
  file: File,
  offer: Offer,
): Promise<Api["Listing"]> {
  const content = await read(file);
  const content_sha256 = await hashOf(content);
  // A golem that was revoked meanwhile must not be able to make the key.
  await account.refresh();
  const [{ seks }, isDirect] = [account.keys, offer.delivery === "direct"];
  const sek = seks.at(-1);
  if (!sek) throw new StyxError("missing_epoch", "Your account has no key.");
  const terms = {
    ...offer,
    file_name: nameOf(file),
    size: content.length,
    content_sha256,
    key_epoch: isDirect ? seks.length : undefined,
  };
  const [begun, name] = [
    drafts.get(session) ?? new Map<string, string>(),
    JSON.stringify([terms, seks.length]),
  ];
  const id = begun.get(name) ?? crypto.randomUUID();
  drafts.set(session, begun.set(name, id));

  const key = artifactKeyOf(sek, id, content_sha256);
  try {
    await session.http.POST("/v1/styx/marketplace/listings", {
      body: { ...terms, id, key: isDirect ? undefined : toHex(key) },
    });
    const sealed = await sealArtifact(key, content);
    const listing = await body(
      session.http.PUT("/v1/styx/marketplace/listings/{listing}/content", {
        params: { path: { listing: id } },
        ...uploading(sealed),
      }),
    );
    begun.delete(name);
    return listing;
  } finally {
    key.fill(0);
    content.fill(0);
  }
}

export async function deliver(session: Session, account: Account, sale: Api["Purchase"]): Promise<void> {
  const { id, listing, terms, public_key } = sale;
  await account.refresh();
  const sek = terms.key_epoch ? account.keys.seks[terms.key_epoch - 1] : undefined;
  if (!sek || !public_key) {
    throw new StyxError(
      "missing_epoch",
      "This listing's key is not from your account's. Deliver it with the program that listed it.",
    );
  }
  const key = artifactKeyOf(sek, listing, terms.content_sha256);
  const wrapped_key = await wrapKey(key, public_key, listing).finally(() => key.fill(0));
  await session.http.PUT("/v1/styx/marketplace/purchases/{purchase}/key", {
    params: { path: { purchase: id } },
    body: { wrapped_key },
  });
}
