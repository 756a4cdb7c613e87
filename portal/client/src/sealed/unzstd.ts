// Unpacking zstd. fzstd takes any window and forgives a ragged end, so frames are told apart and checked here,
// and it is given one block at a time.

import { Decompress } from "fzstd";

import { concat } from "../bytes.js";
import { damaged } from "./refusals.js";

/** What RFC 8878 asks every decoder to support, and a bound on our memory. */
const MAX_WINDOW_BYTES = 8 << 20;
export const MAX_BLOCK_BYTES = 128 << 10;
const MAX_OPENED_BYTES = 16 * 2 ** 30;

export const FRAME_MAGIC = 0xfd2fb528;
/** Whatever its last four bits. */
const SKIPPABLE_MAGIC = 0x184d2a50;
export const BLOCK_HEADER_BYTES = 3;
const [CHECKSUM_BYTES, RUN_BLOCK] = [4, 1];

interface Frame {
  decoder: Decompress;
  /** Its header, until that has gone to the decoder with the first block. */
  unsent: Uint8Array;
  hasChecksum: boolean;
  /** The bytes that it has announced and not yet given, if it announces any. */
  owed: number | null;
}

function littleEndian(bytes: Uint8Array, start: number, length: number): number {
  return bytes.subarray(start, start + length).reduceRight((sum, byte) => sum * 256 + byte, 0);
}

export class Unzstd {
  private pending: Uint8Array = new Uint8Array();
  private frame: Frame | null = null;
  private toSkip = 0;
  private begun = false;
  private opened = 0;
  private readonly unpacked: Uint8Array[] = [];

  constructor(private readonly limit = MAX_OPENED_BYTES) {}

  /** Gives the content a block at a time, since a few bytes can unpack to gigabytes. */
  *push(bytes: Uint8Array): Generator<Uint8Array> {
    this.pending = concat(this.pending, bytes);
    while (this.pending.length > 0) {
      const used = this.toSkip > 0 ? this.skip() : this.frame ? this.block(this.frame) : this.startFrame();
      if (used === 0) return;
      this.pending = this.pending.subarray(used);
      yield* this.unpacked.splice(0);
    }
  }

  end(): void {
    if (!this.begun || this.frame || this.toSkip > 0 || this.pending.length > 0) {
      throw damaged("its content does not end with a whole zstd frame");
    }
  }

  private skip(): number {
    const count = Math.min(this.toSkip, this.pending.length);
    this.toSkip -= count;
    return count;
  }

  /** Like `block`, it gives how many bytes it used: 0 if it needs more. */
  private startFrame(): number {
    const bytes = this.pending;
    if (bytes.length < 8) return 0;
    this.begun = true;
    const magic = littleEndian(bytes, 0, 4);
    if (magic >>> 4 === SKIPPABLE_MAGIC >>> 4) {
      this.toSkip = littleEndian(bytes, 4, 4);
      return 8;
    }
    if (magic !== FRAME_MAGIC) throw damaged("its content is not zstd");

    const [flags = 0, window = 0] = bytes.subarray(4, 6);
    const singleSegment = (flags >> 5) & 1;
    const [dictionaryAt, dictionaryBytes] = [6 - singleSegment, (1 << (flags & 3)) >> 1];
    const [sizeAt, sizeBytes] = [
      dictionaryAt + dictionaryBytes,
      flags >> 6 ? 1 << (flags >> 6) : singleSegment,
    ];
    const length = sizeAt + sizeBytes;
    if (bytes.length < length) return 0;
    if (littleEndian(bytes, dictionaryAt, dictionaryBytes) !== 0) throw damaged("it needs a zstd dictionary");
    const size = littleEndian(bytes, sizeAt, sizeBytes) + (sizeBytes === 2 ? 256 : 0);
    const windowBytes = singleSegment ? size : 2 ** (10 + (window >> 3)) * (1 + (window & 7) / 8);
    if (windowBytes > MAX_WINDOW_BYTES) throw damaged("its zstd window is over 8 MiB");

    const frame: Frame = {
      decoder: new Decompress((block) => {
        if (frame.owed !== null) frame.owed -= block.length;
        this.opened += block.length;
        if (block.length > 0) this.unpacked.push(block);
      }),
      unsent: bytes.subarray(0, length),
      hasChecksum: (flags & 4) !== 0,
      owed: sizeBytes > 0 ? size : null,
    };
    this.frame = frame;
    return length;
  }

  private block(frame: Frame): number {
    if (this.pending.length < BLOCK_HEADER_BYTES) return 0;
    const header = littleEndian(this.pending, 0, BLOCK_HEADER_BYTES);
    const [last, type, size] = [(header & 1) === 1, (header >> 1) & 3, header >> 3];
    if (size > MAX_BLOCK_BYTES) throw damaged("a zstd block is too large");
    const checksum = last && frame.hasChecksum ? CHECKSUM_BYTES : 0;
    const length = BLOCK_HEADER_BYTES + (type === RUN_BLOCK ? 1 : size) + checksum;
    if (this.pending.length < length) return 0;
    try {
      frame.decoder.push(concat(frame.unsent, this.pending.subarray(0, length)), last);
    } catch {
      throw damaged("its content does not decompress");
    }
    frame.unsent = new Uint8Array();
    if (this.opened > this.limit) throw damaged("it unpacks to more than any entry may");
    if (last && frame.owed) throw damaged("its content is not of the size that it announces");
    if (last) this.frame = null;
    return length;
  }
}
