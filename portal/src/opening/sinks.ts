// Where content goes when it is not read as records.

/** Of a file that is shown as text. A browser lays out much more than this slowly. */
export const MAX_PREVIEW_BYTES = 1 << 20;
/** A browser keeps blobs outside the tab's heap, and on disk when they are large. */
const SPILL_BYTES = 16 << 20;

export class BlobSink {
  private size = 0;
  private readonly spilled: Blob[] = [];
  private readonly recent: BlobPart[] = [];
  private recentBytes = 0;

  /** Past `limit` bytes it only counts. */
  constructor(private readonly limit = Infinity) {}

  readonly push = (content: Uint8Array): void => {
    this.size += content.length;
    if (this.size > this.limit) return;
    this.recent.push(content as Uint8Array<ArrayBuffer>);
    this.recentBytes += content.length;
    if (this.recentBytes < SPILL_BYTES) return;
    this.spilled.push(new Blob(this.recent.splice(0)));
    this.recentBytes = 0;
  };

  blob(): Blob {
    return new Blob([...this.spilled, ...this.recent]);
  }

  /** `null` unless all of it was kept, and it is UTF-8 text. */
  async text(): Promise<string | null> {
    if (this.size > this.limit) return null;
    try {
      const text = new TextDecoder("utf-8", { fatal: true }).decode(await this.blob().arrayBuffer());
      return text.includes("\0") ? null : text;
    } catch {
      return null;
    }
  }
}
