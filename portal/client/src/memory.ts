// The newest state of an account that this client has seen. Without it a server could offer a roster from
// before a revocation or a rekey, and have the next key go to whom it was kept from. None of it is secret.

import { StyxError } from "./errors.js";
import { continues, type Roster } from "./roster.js";

export interface Seen {
  root_generation: number;
  roster: Roster;
}

/** As much of `localStorage` as is used. */
export interface Store {
  getItem(name: string): string | null;
  setItem(name: string, value: string): void;
  removeItem(name: string): void;
}

export class RosterMemory {
  private readonly name: string;
  /** Of the item that says whose account the signer was last in. */
  private readonly signersName: string;
  /** For a store that keeps nothing. */
  private last: Seen | null = null;

  constructor(
    private readonly store: Store,
    url: string,
    private readonly owner: string,
    signer: string,
  ) {
    this.signersName = `styx/owners/v1/${signer}/${url}`;
    this.name = `styx/rosters/v1/${owner}/${url}`;
  }

  /** Refuses a server that takes the signer for another owner, which would start again from the first keys. */
  checkOwner(): void {
    const known = this.store.getItem(this.signersName) ?? this.owner;
    if (known === this.owner) return;
    throw new StyxError(
      "rolled_back",
      `This key was in the account ${known}, and Styx now says ${this.owner}.`,
    );
  }

  read(): Seen | null {
    let stored: Seen | null = null;
    try {
      const found = JSON.parse(this.store.getItem(this.name) ?? "") as Seen;
      if (found.roster.fingerprints.length > 0 && found.roster.members.length >= 0) stored = found;
    } catch {
      // Nothing is there that a client wrote.
    }
    return (stored?.roster.version ?? 0) > (this.last?.roster.version ?? 0) ? stored : this.last;
  }

  keep(seen: Seen): void {
    if ((this.read()?.roster.version ?? 0) > seen.roster.version) return;
    this.last = seen;
    this.store.setItem(this.signersName, this.owner);
    this.store.setItem(this.name, JSON.stringify(seen));
  }

  /** Keeps what is `offered`, if it undoes nothing that was `seen` before the server was asked. */
  accept(offered: Seen, seen: Seen | null): void {
    if (seen && (offered.root_generation < seen.root_generation || !continues(offered.roster, seen.roster))) {
      const why =
        `Styx offers version ${offered.roster.version} of your list of golems, which does not follow from ` +
        `version ${seen.roster.version} that was seen here. It may undo a revocation.`;
      throw new StyxError("rolled_back", why);
    }
    this.keep(offered);
  }

  forget(): void {
    this.last = null;
    this.store.removeItem(this.name);
    this.store.removeItem(this.signersName);
  }
}
