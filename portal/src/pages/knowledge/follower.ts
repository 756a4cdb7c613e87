// Keeping a golem's knowledge current from what it stores in the Vault.

import type { Account } from "styx-client/internal/account";
import type { Api } from "styx-client/internal/api";
import { hasCode, StyxError } from "styx-client/internal/errors";
import type { Session } from "styx-client/internal/session";
import { newestBackup, newestEntry, type Backup } from "styx-client/internal/vault";

import { entryName } from "../../opening/names";
import { Opener } from "../../opening/opener";
import { decrypting, Sequel, type Progress } from "../../opening/sequel";
import type { Opened } from "./answer";

/** Faults that may be gone at the next look. After any other, the same objects are not fetched again unasked. */
const PASSING = ["unreachable", "unavailable", "cut_short", "rate_limited", "internal"];

export interface Known extends Opened {
  bundle: Api["VaultEntry"];
  deltas: number;
  /** When the newest of what was applied reached the Vault. */
  asOf: string;
  gaps: string[];
}

export interface Following {
  /** `null` if it has no backup, and undefined until that is known. */
  known?: Known | null;
  /** Of the first opening. */
  progress: Progress;
  /** Why `known` may be out of date. */
  error: Error | null;
}

export const STARTING: Following = { progress: { task: "Downloading", percent: 0 }, error: null };

export class Follower {
  private readonly closed = new AbortController();
  private following = STARTING;
  private sequel: Sequel | null = null;
  /** The golem's newest entry when all was last brought up to date, and why that failed if it did. */
  private caught: { newest: string | undefined; error: Error | null } | null = null;
  private looking: Promise<void> = Promise.resolve();

  constructor(
    private readonly session: Session,
    private readonly account: Account,
    private readonly golem: string,
    private readonly onChange: (following: Following) => void,
  ) {}

  /** Ends its workers, and with them all that was decrypted. */
  close(): void {
    this.closed.abort();
  }

  /** Applies what is new, after any look that is under way. `afresh` opens all of it again. It never throws. */
  look(afresh = false): Promise<void> {
    this.looking = this.looking.then(async () => {
      if (afresh) [this.sequel, this.caught] = [null, null];
      try {
        const newest = (await newestEntry(this.session, { golem: this.golem }, this.closed.signal))?.id;
        if (!this.caught || this.caught.newest !== newest) await this.catchUp(newest, afresh);
        if (this.following.error !== this.caught?.error) this.tell({ error: this.caught?.error ?? null });
      } catch (error) {
        this.tell({ error: error as Error });
      }
    });
    return this.looking;
  }

  private tell(change: Partial<Following>): void {
    this.following = { ...this.following, ...change };
    if (!this.closed.signal.aborted) this.onChange(this.following);
  }

  private async catchUp(newest: string | undefined, afresh: boolean): Promise<void> {
    const [backup, { known }] = [
      await newestBackup(this.session, this.golem, this.closed.signal),
      this.following,
    ];
    try {
      if (known && !afresh && (backup?.bundle.sequence ?? 0) < known.bundle.sequence)
        throw new StyxError(
          "untrusted",
          `Styx no longer lists ${entryName(known.bundle)} as sound, nor a newer one.`,
        );
      if (backup) await this.apply(backup);
      else this.show(null);
      this.caught = { newest, error: null };
    } catch (error) {
      if (hasCode(error, ...PASSING)) throw error;
      this.caught = { newest, error: error as Error };
    }
  }

  private async apply({ bundle, deltas, state }: Backup): Promise<void> {
    const held = this.sequel?.bundle.id === bundle.id && !this.sequel.opener.signal.aborted;
    const sequel = held && this.sequel ? this.sequel : await this.open(bundle);
    const outcome = () => [sequel.applied.length, ...sequel.gaps].join();
    const before = held ? outcome() : null;
    this.sequel = sequel;
    try {
      await sequel.apply(state ? [...deltas, state] : deltas, this.report);
    } finally {
      // What came before a failure is sound, and is shown.
      if (outcome() !== before) await this.merge(sequel);
    }
  }

  /** In a worker of its own, so that what is shown stays until this is proven. */
  private async open(bundle: Api["VaultEntry"]): Promise<Sequel> {
    this.closed.signal.throwIfAborted();
    const opener = new Opener(this.session, this.account);
    this.closed.signal.addEventListener("abort", () => opener.close(), { signal: opener.signal });
    try {
      await opener.open("records", bundle, decrypting(bundle, this.report));
      return new Sequel(opener, bundle);
    } catch (error) {
      opener.close();
      throw error;
    }
  }

  private async merge({ opener, bundle, applied, gaps }: Sequel): Promise<void> {
    const summary = await opener.ask((shelf) => shelf.merge(true));
    const deltas = applied.filter(({ type }) => type === "grimoire_delta").length;
    const asOf = applied.reduce(
      (last, { created_at }) => (Date.parse(created_at) > Date.parse(last) ? created_at : last),
      bundle.created_at,
    );
    this.show({ opener, summary, bundle, deltas, asOf, gaps });
  }

  private show(known: Known | null): void {
    const before = this.following.known?.opener;
    this.tell({ known });
    if (before !== known?.opener) before?.close();
  }

  private readonly report = (progress: Progress): void => {
    if (!this.following.known) this.tell({ progress });
  };
}
