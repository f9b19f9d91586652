import { readSync } from 'node:fs';
import { open } from 'node:fs/promises';

export interface ByteRange {
  start: number;
  length: number;
}

/** Two of 256 KiB fall out of a 512 KiB cache and take three times as long. Smaller ones spend their time in calls. */
const BUFFER_BYTES = 64 * 1024;
const [ONE, OTHER] = [Buffer.allocUnsafeSlow(BUFFER_BYTES), Buffer.allocUnsafeSlow(BUFFER_BYTES)];

/** It blocks: handing reads of this size to another thread takes five times as long as doing them. */
export type RangeComparer = (left: ByteRange, right: ByteRange) => boolean;

/** Holds two local files open for `work`. */
export async function comparingFiles<T>(
  left: string,
  right: string,
  work: (same: RangeComparer) => Promise<T>,
): Promise<T> {
  const one = await open(left);
  try {
    const other = await open(right);
    return await work((first, second) => {
      for (let done = 0; done < first.length && first.length === second.length; done += BUFFER_BYTES) {
        const length = Math.min(BUFFER_BYTES, first.length - done);
        const read =
          readSync(one.fd, ONE, 0, length, first.start + done) +
          readSync(other.fd, OTHER, 0, length, second.start + done);
        if (read < 2 * length || ONE.compare(OTHER, 0, length, 0, length) !== 0) return false;
      }
      return first.length === second.length;
    }).finally(() => other.close());
  } finally {
    await one.close();
  }
}
