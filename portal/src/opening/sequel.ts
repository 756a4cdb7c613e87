// Applying what follows a bundle, and noticing what is missing from it.

import type { Api } from "styx-client/internal/api";
import { hasCode } from "styx-client/internal/errors";

import { entryName } from "./names";
import type { Opener } from "./opener";

type VaultEntry = Api["VaultEntry"];

/** Faults of one object, which leave the others of use. */
const ITS_OWN = [
  "damaged",
  "not_sealed",
  "forged",
  "swapped",
  "unknown_author",
  "wrong_key",
  "missing_epoch",
  "unsupported",
];

export interface Progress {
  task: string;
  percent: number;
}

export type Report = (progress: Progress) => void;

export class Sequel {
  /** Oldest first. */
  readonly applied: VaultEntry[] = [];
  /** What is wrong, by the id of the object that is lacking. */
  private readonly faults = new Map<string, string>();
  private readonly tried: Set<string>;

  /** `opener` has the bundle already. */
  constructor(
    readonly opener: Opener,
    readonly bundle: VaultEntry,
  ) {
    this.tried = new Set([bundle.id]);
  }

  /** What is missing, for a person to read. */
  get gaps(): string[] {
    return [...this.faults.values()];
  }

  /** Opens, in order, those that it has not tried before. If it throws, a later call goes on from there. */
  async apply(entries: VaultEntry[], report?: Report): Promise<void> {
    const fresh = entries.filter(({ id }) => !this.tried.has(id));
    for (const [at, entry] of fresh.entries()) {
      report?.({ task: `Applying update ${at + 1} of ${fresh.length}`, percent: (100 * at) / fresh.length });
      const [name, lacks] = [entryName(entry), (why: string) => this.faults.set(entry.id, why)];
      try {
        const previous = await this.opener.open("records", entry);
        this.applied.push(entry);
        this.faults.delete(entry.id);
        // A state names the one before it too, but is whole without it.
        if (entry.type === "grimoire_delta" && previous && !this.tried.has(previous))
          this.faults.set(previous, `${name} builds on ${previous}, which is missing.`);
      } catch (error) {
        if (hasCode(error, "expired")) lacks(`${name} has expired. Extend it to read it.`);
        else if (hasCode(error, "not_found")) lacks(`${name} was deleted.`);
        else if (hasCode(error, ...ITS_OWN)) lacks(`${name} cannot be used. ${error.message}`);
        else throw error;
      }
      this.tried.add(entry.id);
    }
  }
}

/** For `Opener.open`. */
export function decrypting({ size }: VaultEntry, report: Report): { onProgress: (bytes: number) => void } {
  return { onProgress: (bytes) => report({ task: "Decrypting", percent: (100 * bytes) / size }) };
}
