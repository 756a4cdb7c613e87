// The page's end of a worker: it downloads, and the worker opens.

import { proxy, wrap, type Remote } from "comlink";
import type { Account } from "styx-client/internal/account";
import type { Api } from "styx-client/internal/api";
import { StyxError } from "styx-client/internal/errors";
import type { Source, Wanted } from "styx-client/internal/sealed/open";
import type { Session } from "styx-client/internal/session";
import { download } from "styx-client/internal/vault";

import type { Shelf } from "./shelf";
import type { Outcome, WorkerApi } from "./worker";

type Job = Exclude<keyof WorkerApi, "shelf">;
export type Result<J extends Job> = ReturnType<WorkerApi[J]> extends Promise<Outcome<infer T>> ? T : never;

interface Options {
  signal?: AbortSignal;
  /** Called with the sealed bytes that the worker has taken so far. */
  onProgress?: (bytes: number) => void;
}

/** A worker that was ended answers nothing, so a call to it must be given up from outside. */
function unless<T>(signal: AbortSignal, call: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal.reason as Error);
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    void call.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}

export class Opener {
  /** Aborted once the worker has ended, and with it the keys and the text that it held. */
  readonly signal: AbortSignal;
  private readonly closed = new AbortController();
  private readonly remote: Remote<WorkerApi>;

  constructor(
    private readonly session: Session,
    private readonly account: Account,
  ) {
    session.signal.throwIfAborted();
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    this.remote = wrap(worker);
    this.signal = this.closed.signal;
    this.signal.addEventListener("abort", () => worker.terminate());
    session.signal.addEventListener("abort", () => this.closed.abort(session.signal.reason), {
      signal: this.signal,
    });
    worker.addEventListener("error", () => {
      const why = "The part of the portal that decrypts did not run. Try again, or load the page again.";
      this.closed.abort(new StyxError("worker", why));
    });
  }

  close(): void {
    this.closed.abort();
  }

  ask<T>(question: (shelf: Remote<Shelf>) => Promise<T>): Promise<T> {
    return unless(this.signal, question(this.remote.shelf as unknown as Remote<Shelf>));
  }

  open<J extends Job>(job: J, entry: Api["VaultEntry"], options: Options = {}): Promise<Result<J>> {
    return this.account.opening(() => this.attempt(job, entry, options));
  }

  private async attempt<J extends Job>(
    job: J,
    entry: Api["VaultEntry"],
    options: Options,
  ): Promise<Result<J>> {
    const done = new AbortController();
    const signal = AbortSignal.any([done.signal, this.signal, ...(options.signal ? [options.signal] : [])]);
    try {
      const source = await unless(signal, download(this.session, entry.id, signal));
      let taken = 0;
      // To the worker a failed download is one that ends early. Its real cause is kept here.
      const feed: Source = async () => {
        const bytes = await source().catch((error: unknown) => done.abort(error));
        if (!bytes || signal.aborted) return null;
        taken += bytes.length;
        options.onProgress?.(taken);
        return bytes;
      };
      const wanted: Wanted = { entry, keys: this.account.keys, roster: this.account.roster };
      const run = this.remote[job] as (source: Source, wanted: Wanted) => Promise<Outcome<Result<J>>>;
      const outcome = await unless(signal, run(proxy(feed), wanted));
      if ("code" in outcome) throw new StyxError(outcome.code, outcome.message);
      return outcome.value;
    } finally {
      done.abort();
    }
  }
}
