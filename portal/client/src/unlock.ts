// From a wallet to its account's root, and opening an account where there is none.

import { Account, signByRoot } from "./account.js";
import { randomBytes, toHex } from "./bytes.js";
import { addressOfSecret } from "./ecdsa.js";
import { hasCode, StyxError } from "./errors.js";
import { body } from "./http.js";
import { fingerprintOf, keyMessage, rootOf, rootSignerKey, sekOf } from "./keys.js";
import type { RosterMemory } from "./memory.js";
import { MAX_EPOCHS } from "./roster.js";
import type { Session } from "./session.js";
import * as signed from "./signed.js";

/** Throws `no_account`, or `wrong_key` for a wallet whose signature does not give the account's root. */
export async function unlockByWallet(session: Session, memory: RosterMemory): Promise<Account> {
  const { charter } = await body(session.http.GET("/v1/styx/account")).catch((error: unknown) => {
    throw hasCode(error, "not_found") ? new StyxError("no_account", "This key has no account here.") : error;
  });
  const root = rootOf(await session.signer.signText(keyMessage(charter.message.root_generation)));
  if (!root || addressOfSecret(rootSignerKey(root)) !== charter.message.root_signer) {
    const why =
      "This wallet's signature does not give your account's key. Some wallets never sign the same way twice.";
    throw new StyxError("wrong_key", why);
  }
  return Account.unlock(session, root, memory).finally(() => root.fill(0));
}

/** The root for an account that is not open yet. */
export interface NewRoot {
  root: Uint8Array;
  generation: number;
  /** If not, it is random, and only the recovery code brings it back. */
  repeatable: boolean;
}

/** Asks for the signature twice: a wallet that randomises it could never reach the same root again. */
export async function makeRoot(session: Session, memory: RosterMemory): Promise<NewRoot> {
  // Only the server vouches for what was erased, so it must not be able to use up the numbers.
  const erased = Math.min(session.granted.erased?.root_generation ?? 1, MAX_EPOCHS / 2);
  const generation = Math.max(1, erased, memory.read()?.root_generation ?? 1);
  const first = rootOf(await session.signer.signText(keyMessage(generation)));
  const second = first && rootOf(await session.signer.signText(keyMessage(generation)));
  const repeatable = first !== null && second !== null && toHex(first) === toHex(second);
  if (session.signal.aborted || !repeatable) first?.fill(0);
  const root = repeatable ? first : randomBytes(32);
  second?.fill(0);
  session.signal.throwIfAborted();
  session.signal.addEventListener("abort", () => root.fill(0));
  return { root, generation, repeatable };
}

/** It starts past every epoch that is known, and so with a key that no golem has been given. */
export async function openAccount(
  session: Session,
  { root, generation }: NewRoot,
  memory: RosterMemory,
  invitation?: string,
): Promise<Account> {
  const [{ owner, erased }, seen] = [session.granted, memory.read()?.roster];
  const epoch = 1 + Math.max(Math.min(erased?.epoch ?? 0, MAX_EPOCHS / 2), seen?.fingerprints.length ?? 0);
  const version = 1 + Math.max(Math.min(erased?.version ?? 0, 2 ** 32 - 1), seen?.version ?? 0);
  const fingerprints = Array.from({ length: epoch }, (_, index) => fingerprintOf(sekOf(root, index + 1)));
  const roster = signByRoot(root, signed.roster, { owner, version, fingerprints, members: [] });
  const message = { owner, root_signer: addressOfSecret(rootSignerKey(root)), root_generation: generation };
  const charter = { message, signature: await session.signer.signTyped(signed.charter(message)) };
  await session.http.POST("/v1/styx/account", {
    body: { charter, roster, ...(invitation && { invitation }) },
  });
  // A new account has only the keys of its own root.
  memory.keep({ root_generation: generation, roster: roster.message });
  return Account.unlock(session, root, memory);
}
