import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDiskFull, scratchFull } from '#engine';

const SLICE_BITS = 9;
const SLICES = 2 ** SLICE_BITS;
/** No power of two, or the ends of all blocks would compete for the same lines of the cache. Each width divides it. */
const BLOCK_WORDS = 8192 + 16;
const BLOCK_BYTES = 4 * BLOCK_WORDS;

/**
 * Entries of `width` 32-bit words, which begin with a 64-bit hash, sorted into slices by that hash. Only the last block
 * of each slice is in memory and the rest are in a scratch file, so any number fit and a slice stays in the cache.
 */
export class HashSlices {
  private readonly blocks = new Int32Array(SLICES * BLOCK_WORDS);
  private readonly filled = new Int32Array(SLICES);
  private readonly written: number[][] = Array.from({ length: SLICES }, () => []);
  private readonly path: string;
  private file: number | undefined;
  private blocksWritten = 0;

  constructor(
    folder: string,
    private readonly width: 2 | 4 | 6,
  ) {
    this.path = join(folder, `${randomUUID()}.hashes`);
  }

  /** Each column has two words of each entry, and the first has the hashes. `flags` are set in an entry's last word. */
  add(columns: Uint32Array[], flags = 0): void {
    const { blocks, filled, width } = this;
    const [hashes = new Uint32Array(), second = hashes, third = hashes] = columns;
    for (let at = 0; at < hashes.length; at += 2) {
      const slice = hashes[at + 1]! >>> (32 - SLICE_BITS);
      const used = filled[slice]!;
      const to = slice * BLOCK_WORDS + used;
      blocks[to] = hashes[at]!;
      blocks[to + 1] = hashes[at + 1]!;
      if (width > 2) {
        blocks[to + 2] = second[at]!;
        blocks[to + 3] = second[at + 1]!;
      }
      if (width > 4) {
        blocks[to + 4] = third[at]!;
        blocks[to + 5] = third[at + 1]!;
      }
      blocks[to + width - 1]! |= flags;
      filled[slice] = used + width;
      if (used + width === BLOCK_WORDS) this.spill(slice);
    }
  }

  /** Each slice's entries, with an empty table that has room for twice as many. Both are reused for the next. */
  *slices(): Generator<{ entries: Int32Array; table: Int32Array }> {
    const most = (Math.max(...this.written.map(({ length }) => length)) + 1) * BLOCK_WORDS;
    const tableSize = (words: number): number => 2 ** Math.ceil(Math.log2((2 * words) / this.width + 1));
    const [buffer, table] = [new Int32Array(most), new Int32Array(tableSize(most))];
    for (const [slice, blocks] of this.written.entries()) {
      for (const [index, block] of blocks.entries())
        readSync(this.file!, buffer, index * BLOCK_BYTES, BLOCK_BYTES, block * BLOCK_BYTES);
      buffer.set(this.blockOf(slice), blocks.length * BLOCK_WORDS);
      const words = blocks.length * BLOCK_WORDS + this.filled[slice]!;
      if (words > 0) yield { entries: buffer.subarray(0, words), table: table.subarray(0, tableSize(words)).fill(-1) };
    }
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    rmSync(this.path, { force: true });
  }

  private blockOf(slice: number): Int32Array {
    return this.blocks.subarray(slice * BLOCK_WORDS, slice * BLOCK_WORDS + this.filled[slice]!);
  }

  private spill(slice: number): void {
    try {
      writeFileSync((this.file ??= openSync(this.path, 'w+')), this.blockOf(slice));
    } catch (error) {
      throw isDiskFull(error) ? scratchFull(error) : error;
    }
    this.written[slice]!.push(this.blocksWritten++);
    this.filled[slice] = 0;
  }
}

/** The slot of `table` that holds the place of an entry with the hash of the one `at`, or else the free slot for it. */
export function slotOf(entries: Int32Array, table: Int32Array, at: number): number {
  const mask = table.length - 1;
  for (let slot = entries[at]! & mask; ; slot = (slot + 1) & mask) {
    const other = table[slot]!;
    if (other < 0 || (entries[other] === entries[at] && entries[other + 1] === entries[at + 1])) return slot;
  }
}
