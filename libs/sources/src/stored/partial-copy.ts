import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { open, rename, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { isDiskFull, scratchFull, type Engine } from '#engine';
import { DriftlineError } from '#model';
import { readRange, statObject, type ByteRange, type LocalCopy } from '#storage';

/** Past this share of a file's bytes it is fetched whole, and so kept in the cache. */
const MOST_SHARE = 2 / 3;
/** Bytes between two ranges that cost less than another request. */
const GAP_BYTES = 4096;
const REQUEST_BYTES = 8 * 2 ** 20;

const filling = pLimit(8);
const copies = new WeakMap<LocalCopy, PartialCopy>();

/** A scratch file with some ranges of a remote file in their places, and holes between them. */
export class PartialCopy {
  readonly path: string;
  private readonly inTurn = pLimit(1);
  private readonly names = new Set<string>();
  private isWhole = false;

  private constructor(
    scratchFolder: string,
    private readonly file: { location: string; bytes: number; stamp: string },
    private readonly whole: LocalCopy,
  ) {
    this.path = join(scratchFolder, `${randomUUID()}.parquet`);
  }

  /** One for each of an engine's whole copies. Does no I/O. */
  static of(engine: Engine, file: PartialCopy['file'], whole: LocalCopy): PartialCopy {
    if (!copies.has(whole)) copies.set(whole, new PartialCopy(engine.scratchFolder, file, whole));
    return copies.get(whole)!;
  }

  /** Adds the ranges, once for each name. Where they are undefined, or the whole copy is there, it becomes that. */
  fetch(name: string, rangesOf: () => Promise<ByteRange[] | undefined>, signal?: AbortSignal): Promise<void> {
    return this.inTurn(filling, async () => {
      if (this.isWhole || this.names.has(name)) return;
      signal?.throwIfAborted();
      const ranges = existsSync(this.whole.path) ? undefined : await rangesOf();
      const bytes = ranges?.reduce((sum, { length }) => sum + length, 0) ?? Infinity;
      try {
        await (ranges && bytes <= MOST_SHARE * this.file.bytes ? this.fill(ranges, signal) : this.linkWhole(signal));
      } catch (error) {
        throw isDiskFull(error) && !(error instanceof DriftlineError) ? scratchFull(error) : error;
      }
      this.names.add(name);
    });
  }

  private async linkWhole(signal?: AbortSignal): Promise<void> {
    await this.whole.fetch(signal);
    // A query may be reading the ranges meanwhile, so the path is never without a file.
    await symlink(this.whole.path, `${this.path}.next`);
    await rename(`${this.path}.next`, this.path);
    this.isWhole = true;
  }

  private async fill(ranges: ByteRange[], signal?: AbortSignal): Promise<void> {
    const { location, stamp } = this.file;
    const copy = await open(this.path, this.names.size > 0 ? 'r+' : 'w');
    try {
      for (const { start, length } of merged(ranges)) {
        for (let done = 0; done < length; done += REQUEST_BYTES) {
          signal?.throwIfAborted();
          const piece = await readRange(location, start + done, Math.min(REQUEST_BYTES, length - done));
          for (let at = 0; at < piece.length;)
            at += (await copy.write(piece, at, piece.length - at, start + done + at)).bytesWritten;
        }
      }
    } finally {
      await copy.close();
    }
    if ((await statObject(location))?.stamp !== stamp)
      throw new DriftlineError(
        'snapshot_superseded',
        `${location} was written again while it was being read. Try again once its writer has finished.`,
      );
  }
}

function merged(ranges: ByteRange[]): ByteRange[] {
  const found: ByteRange[] = [];
  for (const { start, length } of ranges.toSorted((one, other) => one.start - other.start)) {
    const last = found.at(-1);
    if (last && start <= last.start + last.length + GAP_BYTES)
      last.length = Math.max(last.length, start + length - last.start);
    else found.push({ start, length });
  }
  return found;
}
