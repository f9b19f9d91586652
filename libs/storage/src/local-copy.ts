import { rm } from 'node:fs/promises';
import pLimit from 'p-limit';
import { DriftlineError, messageOf } from '#model';
import { CacheFolder } from './cache-folder.js';
import { isRemote } from './location.js';
import { metered, type Count } from './meters.js';
import { requireWithinRoots } from './roots.js';
import type { ObjectInfo } from './store.js';

/** One version of an object as a file, for a reader that can only open files. */
export interface LocalCopy {
  /** Readable from the end of `fetch` until `release`, whatever the cache evicts. */
  path: string;
  /** Downloads it unless it is held or cached. Throws `snapshot_superseded` if the store has another version. */
  fetch(signal?: AbortSignal): Promise<void>;
  release(): Promise<void>;
}

type Version = Pick<ObjectInfo, 'bytes' | 'stamp'>;

const downloading = pLimit(8);
const lastTurns = new Map<string, Promise<unknown>>();

/** Does no I/O. A local file is its own copy. */
export function localCopy(location: string, version: Version): LocalCopy {
  if (!isRemote(location)) return { path: location, fetch: async () => {}, release: async () => {} };
  const cache = CacheFolder.current();
  const entry = cache.entryPath(JSON.stringify([location, version.stamp, version.bytes]));
  // Readers tell a compressed file by its extension.
  const path = cache.newHeldPath(/(\.\w{1,10}){1,2}$/.exec(location)?.[0] ?? '');
  let isHeld = false;

  async function obtain(count: Count, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    try {
      if (!(await cache.hold(entry, path, version.bytes)))
        await cache.add(entry, path, contentOf(location, version, count, signal));
      isHeld = true;
    } catch (cause) {
      await rm(path, { force: true }).catch(() => {});
      signal?.throwIfAborted();
      if (cause instanceof DriftlineError || (cause as Error).name === 'AbortError') throw cause;
      const advice = 'Set DRIFTLINE_CACHE_DIR to a writable folder with room, on a disk that has hard links.';
      throw new DriftlineError(
        'file_unreadable',
        `Cannot keep ${location} in ${cache.path} (${messageOf(cause)}). ${advice}`,
        { cause },
      );
    }
  }

  return {
    path,
    async fetch(signal) {
      if (isHeld) return;
      await inTurn(entry, async () => {
        await requireWithinRoots(location);
        if (!isHeld) await metered('downloading', version.bytes, (count) => downloading(obtain, count, signal));
      });
    },
    release: () =>
      inTurn(entry, async () => {
        if (!isHeld) return;
        isHeld = false;
        await rm(path, { force: true });
      }),
  };
}

async function* contentOf(
  location: string,
  { bytes, stamp }: Version,
  count: Count,
  signal?: AbortSignal,
): AsyncIterable<Buffer> {
  const [{ download }, { superseded }] = [await import('./remote/download.js'), await import('./remote/failures.js')];
  let received = 0;
  for await (const chunk of download(location, { offset: 0, stamp }, signal)) {
    received += chunk.length;
    count(chunk.length);
    yield chunk;
  }
  if (received !== bytes) throw superseded(location);
}

/** Work on one entry runs in order, so that the two sides of a diff download a shared file once. */
async function inTurn(entry: string, work: () => Promise<void>): Promise<void> {
  const turn = (lastTurns.get(entry) ?? Promise.resolve()).then(work, work);
  lastTurns.set(entry, turn);
  try {
    await turn;
  } finally {
    if (lastTurns.get(entry) === turn) lastTurns.delete(entry);
  }
}
