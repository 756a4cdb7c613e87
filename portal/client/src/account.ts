// An account whose root is at hand: its keys, and the changes that only an owner makes to its roster.

import type { Api } from "./api.js";
import { recoveryCode, type PairingRequest } from "./codes.js";
import { addressOfSecret, signDigest } from "./ecdsa.js";
import { unwrap, wrap } from "./envelope.js";
import { hasCode, StyxError } from "./errors.js";
import { body } from "./http.js";
import { fingerprintOf, rootSignerKey, sekOf, type Keyring } from "./keys.js";
import type { RosterMemory } from "./memory.js";
import { active, enrolling, revoking, verified, type Roster } from "./roster.js";
import type { Session } from "./session.js";
import * as signed from "./signed.js";

/** Tries of a change to the roster while others change it too. */
const ATTEMPTS = 10;

export interface Enrolment {
  /** What it may spend of the credit each month. */
  allowance?: bigint;
  /** An ERC-8004 id that the owner's wallet owns. */
  agentId?: number;
}

export function signByRoot<T>(
  root: Uint8Array,
  form: (message: T) => signed.Typed,
  message: T,
): { message: T; signature: string } {
  return { message, signature: signDigest(signed.digestOf(form(message)), rootSignerKey(root)) };
}

export class Account {
  private readonly signerKey: Uint8Array;
  private readonly rootSigner: string;
  /** Of each epoch so far. */
  private seks: Uint8Array[] = [];
  private checked!: Roster;

  private constructor(
    private readonly session: Session,
    private readonly root: Uint8Array,
    private readonly memory: RosterMemory,
  ) {
    this.signerKey = rootSignerKey(root);
    this.rootSigner = addressOfSecret(this.signerKey);
    session.signal.addEventListener("abort", () => this.wipe());
  }

  /** It keeps a copy of `root` until the session closes. */
  static async unlock(session: Session, root: Uint8Array, memory: RosterMemory): Promise<Account> {
    const account = new Account(session, Uint8Array.from(root), memory);
    try {
      await account.refresh();
      return account;
    } catch (error) {
      account.wipe();
      throw error;
    }
  }

  /** As it was at the last `refresh` or change. */
  get roster(): Roster {
    return this.checked;
  }

  get keys(): Keyring {
    // Wiped keys are zeros, which must never be wrapped for a golem.
    this.session.signal.throwIfAborted();
    return { owner: this.session.owner, rootSigner: this.rootSigner, seks: this.seks };
  }

  recoveryCode(): string {
    this.session.signal.throwIfAborted();
    return recoveryCode(this.root);
  }

  /** Fetches the roster, which another machine may have changed, and checks it. */
  async refresh(): Promise<Roster> {
    const seen = this.memory.read();
    const { charter, roster, heritage } = await body(this.session.http.GET("/v1/styx/account"));
    this.session.signal.throwIfAborted();
    if (charter.message.root_signer !== this.rootSigner) {
      throw new StyxError("wrong_key", "This is the wrong key: your account's keys come from another root.");
    }
    const checked = verified(roster, this.session.owner, this.rootSigner);
    const earlier = heritage ? unwrap(heritage, this.signerKey).seks : [];
    const seks = checked.fingerprints.map((_, index) => earlier[index] ?? sekOf(this.root, index + 1));
    // Anyone can make an envelope, and one with keys of later epochs would choose the next key for us.
    if (
      earlier.length >= seks.length ||
      seks.some((sek, at) => fingerprintOf(sek) !== checked.fingerprints[at])
    ) {
      throw new StyxError("untrusted", "Styx gave earlier keys that do not go with your list of golems.");
    }
    this.memory.accept({ root_generation: charter.message.root_generation, roster: checked }, seen);
    this.adopt(checked, seks);
    return this.checked;
  }

  /** Opens something, again with the newest roster if another machine may have enrolled or revoked a golem. */
  async opening<T>(attempt: () => Promise<T>): Promise<T> {
    try {
      return await attempt();
    } catch (error) {
      if (!hasCode(error, "missing_epoch", "unknown_author")) throw error;
    }
    await this.refresh();
    return attempt();
  }

  /** Enrols the golem unless it is a member already, and gives its envelope. */
  async enrol(request: PairingRequest, { allowance, agentId }: Enrolment): Promise<string> {
    const grant = await this.grant(request, agentId);
    const terms = allowance === undefined ? undefined : { allowance: allowance.toString() };
    await this.amend(async (current) => {
      if (active(current).some((member) => member.golem === request.golem)) {
        const params = { path: { golem: request.golem } };
        if (terms) await this.session.http.PUT("/v1/styx/golems/{golem}/allowance", { params, body: terms });
        if (grant.message.agent)
          await this.session.http.PUT("/v1/styx/golems/{golem}/grant", { params, body: grant });
        return;
      }
      const next = enrolling(current, request);
      const envelope = wrap(this.keys, request.publicKey);
      const roster = signByRoot(this.root, signed.roster, next);
      await this.session.http.POST("/v1/styx/golems", { body: { grant, roster, envelope, ...terms } });
      this.remember(next, this.seks);
    });
    return wrap(this.keys, request.publicKey);
  }

  /** Starts a new epoch, whose key is wrapped to every member of the signed roster but `golem`. */
  async revoke(golem: string): Promise<void> {
    await this.amend(async (current) => {
      if (!current.members.some((member) => member.golem === golem)) {
        throw new StyxError(
          "untrusted",
          "This golem is not in the list that you signed, so it has none of your keys.",
        );
      }
      if (!active(current).some((member) => member.golem === golem)) return;
      const sek = sekOf(this.root, current.fingerprints.length + 1);
      const keys = { ...this.keys, seks: [...this.seks, sek] };
      const next = revoking(current, golem, fingerprintOf(sek));
      const envelopes = Object.fromEntries(
        active(next).map((one) => [one.golem, wrap(keys, one.public_key)]),
      );
      await this.session.http.POST("/v1/styx/golems/{golem}/revoke", {
        params: { path: { golem } },
        body: { roster: signByRoot(this.root, signed.roster, next), envelopes },
      });
      this.remember(next, keys.seks);
    });
  }

  private async grant({ name, publicKey }: PairingRequest, agentId?: number): Promise<Api["Signed_Grant"]> {
    const { owner, wallet, info, signal } = this.session;
    signal.throwIfAborted();
    const plain = { owner, name, public_key: publicKey };
    if (agentId === undefined) return signByRoot(this.root, signed.grant, plain);
    if (!wallet || !info.identity_registry) {
      throw new StyxError("forbidden", "An ERC-8004 id needs your wallet, and a server with a registry.");
    }
    const message = { ...plain, agent: { registry: info.identity_registry, id: agentId } };
    return { message, signature: await wallet.signTyped(signed.grant(message)) };
  }

  /** Makes a change to the newest roster, again if another comes first. */
  private async amend(change: (current: Roster) => Promise<void>): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      try {
        await change(await this.refresh());
        return;
      } catch (error) {
        if (attempt === ATTEMPTS || !hasCode(error, "roster_conflict")) throw error;
      }
    }
  }

  private remember(roster: Roster, seks: Uint8Array[]): void {
    this.memory.keep({ root_generation: this.memory.read()?.root_generation ?? 1, roster });
    this.adopt(roster, seks);
  }

  /** Replies may overtake each other, and the newest stands. */
  private adopt(roster: Roster, seks: Uint8Array[]): void {
    if (this.seks.length > 0 && roster.version <= this.checked.version) return;
    this.checked = roster;
    this.seks = [...this.seks, ...seks.slice(this.seks.length)];
  }

  private wipe(): void {
    for (const secret of [this.root, this.signerKey, ...this.seks]) secret.fill(0);
  }
}
