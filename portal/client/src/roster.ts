// An owner's signed list of golems and keys. Because clients check it, a server cannot add itself.

import type { Api } from "./api.js";
import type { PairingRequest } from "./codes.js";
import { StyxError } from "./errors.js";
import * as signed from "./signed.js";

export type Roster = Api["Signed_Roster"]["message"];

const MAX_GOLEMS = 2_000;
export const MAX_EPOCHS = 2_048;

function refuse(why: string): StyxError {
  return new StyxError("invalid_request", why);
}

/** Only the members that the signature covers. */
export function verified(
  { message, signature }: Api["Signed_Roster"],
  owner: string,
  rootSigner: string,
): Roster {
  const { version, fingerprints } = message;
  const members = message.members.map(({ golem, name, public_key, revoked_in }) => ({
    golem: golem.toLowerCase(),
    name,
    public_key: public_key.toLowerCase(),
    revoked_in,
  }));
  const roster = { owner, version, fingerprints: fingerprints.map((print) => print.toLowerCase()), members };
  const sound =
    [version, ...members.map((member) => member.revoked_in)].every(Number.isSafeInteger) &&
    members.length <= MAX_GOLEMS &&
    fingerprints.length >= 1 &&
    fingerprints.length <= MAX_EPOCHS;
  if (sound && signed.signerOf(signed.roster(roster), signature) === rootSigner) return roster;
  throw new StyxError("untrusted", "Styx gave a list of golems that your key did not sign.");
}

export function active(roster: Roster): Api["Member"][] {
  return roster.members.filter((member) => member.revoked_in === 0);
}

/** Whether `golem` was given the key of `epoch`. */
export function couldWriteIn(roster: Roster, golem: string, epoch: number): boolean {
  const member = roster.members.find((member) => member.golem === golem);
  return member !== undefined && (member.revoked_in === 0 || epoch < member.revoked_in);
}

/** False for a roster that would undo part of `seen`: an older one, or one that forgets a revocation. */
export function continues(roster: Roster, seen: Roster): boolean {
  if (roster.version === seen.version) return JSON.stringify(roster) === JSON.stringify(seen);
  const staying = new Set(active(roster).map((member) => member.golem));
  return (
    roster.version > seen.version &&
    seen.fingerprints.every((fingerprint, index) => roster.fingerprints[index] === fingerprint) &&
    !seen.members.some((member) => member.revoked_in !== 0 && staying.has(member.golem))
  );
}

export function enrolling(roster: Roster, { golem, name, publicKey }: PairingRequest): Roster {
  const holder = roster.members.find((member) => member.golem === golem);
  if (holder) throw refuse(`This key was ${holder.name}'s, which is revoked. Make a golem in a new home.`);
  const namesake = roster.members.find((member) => member.name.toLowerCase() === name.toLowerCase());
  if (namesake) {
    throw refuse(
      `You have a golem named ${namesake.name}. Run golem init --pair there again with another --name.`,
    );
  }
  if (roster.members.length >= MAX_GOLEMS) throw refuse(`An owner can have ${MAX_GOLEMS} golems.`);
  const members = [...roster.members, { golem, name, public_key: publicKey, revoked_in: 0 }];
  return { ...roster, version: roster.version + 1, members };
}

/** The next roster, in a new epoch whose key is kept from `golem`. */
export function revoking(roster: Roster, golem: string, fingerprint: string): Roster {
  const fingerprints = [...roster.fingerprints, fingerprint];
  if (fingerprints.length > MAX_EPOCHS) throw refuse(`An owner can have ${MAX_EPOCHS} epochs.`);
  const members = roster.members.map((member) =>
    member.golem === golem ? { ...member, revoked_in: fingerprints.length } : member,
  );
  return { ...roster, version: roster.version + 1, fingerprints, members };
}
