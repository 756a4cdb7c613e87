// The clades' logs, which every golem follows as a running one does, by holding a read open.

import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

import { parseHeader } from "../../../portal/client/src/sealed/header.ts";
import { call } from "./client.js";

const DELIVERY = "from an append until a golem has it";
const WAIT_SECONDS = 30;
const RETRY_MS = 1000;
/** For the last batches to arrive. */
const PATIENCE_MS = 15_000;

export class Log {
  /** By a batch's id: when it was sent, and the golems that have yet to read it. */
  #awaited = new Map();
  #stop = new AbortController();

  constructor(tally) {
    this.tally = tally;
    setMaxListeners(0, this.#stop.signal);
  }

  expect(author, sealed) {
    const readers = new Set(author.clade.golems);
    this.#awaited.set(parseHeader(sealed).id, { sentAt: performance.now(), readers });
  }

  async follow(golem) {
    const { signal } = this.#stop;
    let cursor;
    while (!signal.aborted) {
      const query = new URLSearchParams({ wait: WAIT_SECONDS, ...(cursor && { cursor }) });
      try {
        const { reply } = await call(golem, `${golem.url}/v1/styx/clade/log?${query}`, { signal });
        cursor = reply.cursor;
        for (const { entry } of reply.items) this.#arrive(golem, entry.id);
      } catch (error) {
        if (signal.aborted) return;
        this.tally.fail(DELIVERY, error);
        await sleep(RETRY_MS);
      }
    }
  }

  #arrive(golem, id) {
    const batch = this.#awaited.get(id);
    if (!batch?.readers.delete(golem)) throw new Error("a batch came twice, or to another clade");
    this.tally.time(DELIVERY, performance.now() - batch.sentAt);
    if (batch.readers.size === 0) this.#awaited.delete(id);
  }

  async close() {
    const deadline = Date.now() + PATIENCE_MS;
    while (this.#awaited.size > 0 && Date.now() < deadline) await sleep(100);
    this.#stop.abort();
    this.#awaited.forEach(() => this.tally.fail(DELIVERY, new Error("a batch did not reach every golem")));
  }
}
