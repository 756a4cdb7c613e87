// Decrypts, unpacks and holds entries, away from the page's thread. It makes no request of its own.

import { expose } from "comlink";
import { StyxError } from "styx-client/internal/errors";
import { openEntry, type Source, type Wanted } from "styx-client/internal/sealed/open";

import { BatchReader } from "../records/batch";
import { Grimoire } from "../records/grimoire";
import { Shelf } from "./shelf";
import { BlobSink, MAX_PREVIEW_BYTES } from "./sinks";

/** An error that crosses to the page keeps its message, and would lose its code. */
export type Outcome<T> = { value: T } | { code: string; message: string };

function job<T>(work: (source: Source, wanted: Wanted) => Promise<T>) {
  return async (source: Source, wanted: Wanted): Promise<Outcome<T>> => {
    try {
      return { value: await work(source, wanted) };
    } catch (error) {
      if (error instanceof StyxError) return { code: error.code, message: error.message };
      throw error;
    }
  };
}

const shelf = new Shelf();

const api = {
  shelf,

  /** Puts the records on the shelf, and gives the id of the object that they build on. */
  records: job(async (source, wanted) => {
    const reader = new BatchReader(wanted.entry.golem, shelf.room());
    const { previous } = await openEntry(source, wanted, reader.push);
    shelf.add(reader.end());
    return previous;
  }),

  preview: job(async (source, wanted) => {
    const sink = new BlobSink(MAX_PREVIEW_BYTES);
    await openEntry(source, wanted, sink.push);
    return sink.text();
  }),

  /** Gives the state of its author's life, and keeps nothing. */
  state: job(async (source, wanted) => {
    const reader = new BatchReader(wanted.entry.golem);
    await openEntry(source, wanted, reader.push);
    return new Grimoire(reader.end()).life();
  }),

  lineage: job(async (source, wanted) => {
    const reader = new BatchReader(wanted.entry.golem, 0);
    await openEntry(source, wanted, reader.push);
    return reader.end().manifest.lineage;
  }),

  bytes: job(async (source, wanted) => {
    const sink = new BlobSink();
    await openEntry(source, wanted, sink.push);
    return sink.blob();
  }),
};

export type WorkerApi = typeof api;

expose(api);
