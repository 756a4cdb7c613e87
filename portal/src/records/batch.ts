// Reading the records of one object. Nothing is merged here, so an object that fails leaves no trace.

import { utf8 } from "styx-client/internal/bytes";
import { StyxError } from "styx-client/internal/errors";
import { damaged } from "styx-client/internal/sealed/refusals";

import { hold, type Held } from "./entry";
import { Lines, textOf } from "./lines";
import { parseManifest, parseRecord } from "./parse";
import type { EntryRecord, GrimoireRecord, Manifest } from "./types";

/** An entry is held twice, as written and folded, at up to two bytes a character; a tab has a few GiB. */
export const MAX_HELD_BYTES = 256 << 20;

/** How a line of vectors starts. The manifest does not count those. */
const VECTORS = utf8('{"type":"vectors",');

export interface Batch {
  manifest: Manifest;
  records: (Held | Exclude<GrimoireRecord, EntryRecord>)[];
  /** Of the lines that it was read from, without `vectors`. */
  bytes: number;
}

/** Its `push` is a sink. A fault is kept until `end`, so that a forged object is called forged and not malformed. */
export class BatchReader {
  private readonly lines = new Lines();
  private readonly records: Batch["records"] = [];
  private manifest: Manifest | null = null;
  private fault: StyxError | null = null;
  private count = 0;
  private bytes = 0;

  /** With `keep` at 0 it reads only the manifest. Otherwise `push` throws once it would hold more bytes. */
  constructor(
    private readonly author: string,
    private readonly keep = MAX_HELD_BYTES,
  ) {}

  readonly push = (content: Uint8Array): void => {
    if (this.fault) return;
    try {
      for (const line of this.lines.push(content)) this.take(line);
    } catch (error) {
      if (!(error instanceof StyxError) || error.code === "too_large") throw error;
      this.fault = error;
    }
  };

  end(): Batch {
    if (this.fault) throw this.fault;
    for (const line of this.lines.rest()) this.take(line);
    const { manifest, records, bytes, count } = this;
    if (!manifest) throw damaged("it does not begin with a manifest");
    if (count !== manifest.records)
      throw damaged(`it has ${count} records, but announces ${manifest.records}`);
    return { manifest, records, bytes };
  }

  private take(line: Uint8Array): void {
    if (!this.manifest) {
      this.manifest = parseManifest(textOf(line), this.author);
      return;
    }
    if (VECTORS.every((byte, at) => line[at] === byte)) return;
    this.count++;
    if (this.keep === 0) return;
    this.bytes += line.length;
    if (this.bytes > this.keep) {
      const why = `This page reads up to ${MAX_HELD_BYTES >> 20} MiB of records, and there are more. Download still works.`;
      throw new StyxError("too_large", why);
    }
    const text = textOf(line);
    const record = parseRecord(text, this.count);
    if (record) this.records.push(record.type === "entry" ? hold(record, text) : record);
  }
}
