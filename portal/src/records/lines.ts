import { concat } from "styx-client/internal/bytes";
import { damaged } from "styx-client/internal/sealed/refusals";

const MAX_LINE_BYTES = 2 << 20;
const LF = 10;

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function textOf(line: Uint8Array): string {
  try {
    return decoder.decode(line);
  } catch {
    throw damaged("a record is not UTF-8");
  }
}

/** Cuts a stream of bytes into lines, without their ends. */
export class Lines {
  private begun: Uint8Array = new Uint8Array();

  *push(bytes: Uint8Array): Generator<Uint8Array> {
    let start = 0;
    for (let end; (end = bytes.indexOf(LF, start)) >= 0; start = end + 1) {
      const line = this.joined(bytes.subarray(start, end));
      if (this.begun.length > 0) this.begun = new Uint8Array();
      yield line;
    }
    this.begun = this.joined(bytes.subarray(start));
  }

  /** A last line that lacks its end. */
  rest(): Uint8Array[] {
    return this.begun.length > 0 ? [this.begun] : [];
  }

  private joined(more: Uint8Array): Uint8Array {
    if (this.begun.length + more.length > MAX_LINE_BYTES) throw damaged("a record is over 2 MiB");
    return this.begun.length > 0 ? concat(this.begun, more) : more;
  }
}
