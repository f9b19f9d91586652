import { createHash, randomUUID } from 'node:crypto';
import { mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isRemote, streamObject, type Count } from '#storage';

/** The disk writes this much while the next is hashed, so that little is left to wait for at the end. */
const FLUSH_BYTES = 32 * 2 ** 20;
const CHUNK_BYTES = 2 ** 21;

/** A copy in a local store that has no name yet. It lies where pruning looks for what a crash left behind. */
export class DraftCopy {
  private readonly path: string;

  constructor(
    root: string,
    private readonly folderMode: number,
  ) {
    this.path = join(root, '00', `.${randomUUID()}.partial`);
  }

  /** Reads `source` once, and gives the SHA-256 of exactly the bytes that are now on the disk. */
  async write(source: string, signal?: AbortSignal, count?: Count): Promise<string> {
    await mkdir(dirname(this.path), { recursive: true, mode: this.folderMode });
    const file = await open(this.path, 'wx');
    const hash = createHash('sha256');
    try {
      let [flushing, unflushed] = [Promise.resolve(), 0];
      for await (const chunk of isRemote(source) ? streamObject(source) : localChunks(source)) {
        signal?.throwIfAborted();
        const writing = file.writeFile(chunk);
        hash.update(chunk);
        await writing;
        count?.(chunk.length);
        if ((unflushed += chunk.length) < FLUSH_BYTES) continue;
        [flushing, unflushed] = [flushing.then(() => file.datasync()), 0];
        // A failure is thrown after the loop.
        flushing.catch(() => undefined);
      }
      await flushing;
      await file.sync();
    } finally {
      await file.close();
    }
    return hash.digest('hex');
  }

  async moveTo(location: string): Promise<void> {
    await rename(this.path, location);
  }

  /** Does nothing once it has been moved. */
  discard(): Promise<void> {
    return rm(this.path, { force: true });
  }
}

/** Each chunk overwrites the one before. A stream allocates every chunk anew, which costs more than hashing it. */
async function* localChunks(path: string): AsyncGenerator<Buffer> {
  const file = await open(path);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  try {
    for (;;) {
      const { bytesRead } = await file.read(buffer);
      if (bytesRead === 0) return;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}
