import { createHash, randomUUID } from 'node:crypto';
import { link, mkdir, readdir, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import bytes from 'bytes';
import envPaths from 'env-paths';
import pLimit from 'p-limit';
import { codeOf, DriftlineError } from '#model';

const HOST = sha256(hostname()).slice(0, 8);
const ENTRY_NAME = /^[0-9a-f]{64}$/;
const HELD_NAME = /^([0-9a-f]{8})-(\d+)-[0-9a-f-]{36}/;
/** After this a held file is taken for abandoned, though its process id is in use or belongs to another host. */
const ABANDONED_MS = 7 * 24 * 3600 * 1000;
/** The part of the limit that eviction frees, and that a process adds before it looks at the folder again. */
const SLACK = 0.1;

/**
 * `objects/` holds whole downloads, named for their version, with the time of their last use. `held/` holds hard links
 * to them, named for their process. So eviction takes nothing from a reader, and processes need no lock.
 */
export class CacheFolder {
  private static readonly opened = new Map<string, CacheFolder>();
  private readonly oneSweep = pLimit(1);
  private roomBytes = -1;
  private prepared?: Promise<void>;

  private constructor(
    readonly path: string,
    private readonly limitBytes: number,
  ) {}

  /** The one that the environment names. Does no I/O. */
  static current(): CacheFolder {
    const path = resolve(process.env.DRIFTLINE_CACHE_DIR || envPaths('driftline', { suffix: '' }).cache);
    const size = process.env.DRIFTLINE_CACHE_SIZE || '10GB';
    const id = `${size} ${path}`;
    const cache = this.opened.get(id) ?? new CacheFolder(path, parseSize(size));
    this.opened.set(id, cache);
    return cache;
  }

  entryPath(version: string): string {
    return join(this.path, 'objects', sha256(version));
  }

  newHeldPath(extension: string): string {
    return join(this.path, 'held', `${HOST}-${process.pid}-${randomUUID()}${extension}`);
  }

  /** Links `held` to the entry, if the cache has it whole. */
  async hold(entry: string, held: string, size: number): Promise<boolean> {
    for (const name of ['objects', 'held']) await mkdir(join(this.path, name), { recursive: true, mode: 0o700 });
    await (this.prepared ??= this.makeRoom(0).catch((error: unknown) => {
      this.prepared = undefined;
      throw error;
    }));
    await link(entry, held).catch(ignoring('ENOENT'));
    const stats = await stat(held).catch(ignoring('ENOENT'));
    if (!stats) return false;
    if (stats.size === size) await touch(held);
    else for (const path of [entry, held]) await rm(path, { force: true });
    return stats.size === size;
  }

  /** Writes `held`, and makes it an entry once it is whole, unless it is larger than the limit. */
  async add(entry: string, held: string, content: AsyncIterable<Uint8Array>): Promise<void> {
    await writeFile(held, content, { mode: 0o600, flush: true });
    const { size } = await stat(held);
    if (size > this.limitBytes) return;
    await touch(held);
    await link(held, entry).catch(ignoring('EEXIST'));
    await this.makeRoom(size);
  }

  private makeRoom(addedBytes: number): Promise<void> {
    return this.oneSweep(async () => {
      this.roomBytes -= addedBytes;
      if (this.roomBytes >= 0) return;
      await this.removeAbandoned();
      this.roomBytes = Math.min(this.limitBytes - (await this.evict()), this.limitBytes * SLACK);
    });
  }

  /** Returns the size of what is left. */
  private async evict(): Promise<number> {
    const entries = await this.filesIn('objects', ENTRY_NAME);
    let total = entries.reduce((sum, { size }) => sum + size, 0);
    if (total <= this.limitBytes) return total;
    // The newest fits by itself, unless the limit has been lowered.
    for (const [index, { path, size }] of entries.sort((a, b) => a.usedMs - b.usedMs).entries()) {
      if (total <= this.limitBytes * (index === entries.length - 1 ? 1 : 1 - SLACK)) break;
      await rm(path, { force: true });
      total -= size;
    }
    return total;
  }

  private async removeAbandoned(): Promise<void> {
    for (const { name, path, usedMs } of await this.filesIn('held', HELD_NAME)) {
      const [, host, pid] = HELD_NAME.exec(name) ?? [];
      if ((host === HOST && !isRunning(Number(pid))) || Date.now() - usedMs > ABANDONED_MS)
        await rm(path, { force: true });
    }
  }

  private async filesIn(folder: string, pattern: RegExp): Promise<CachedFile[]> {
    const names = (await readdir(join(this.path, folder))).filter((name) => pattern.test(name));
    const files = await pLimit(16).map(names, async (name) => {
      const path = join(this.path, folder, name);
      const stats = await stat(path).catch(ignoring('ENOENT'));
      return stats ? [{ name, path, size: stats.size, usedMs: stats.mtimeMs }] : [];
    });
    return files.flat();
  }
}

interface CachedFile {
  name: string;
  path: string;
  size: number;
  usedMs: number;
}

function parseSize(text: string): number {
  // `bytes` would read "10 gigs" as 10 bytes.
  const size = /^\d+(\.\d+)? *([kmgt]?b)?$/i.test(text) ? bytes.parse(text) : null;
  if (size !== null) return size;
  throw new DriftlineError(
    'invalid_config',
    `DRIFTLINE_CACHE_SIZE is "${text}". Set it to a size such as 500MB or 10GB.`,
  );
}

function touch(path: string): Promise<void> {
  const now = new Date();
  return utimes(path, now, now);
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) !== 'ESRCH';
  }
}

function ignoring(code: string): (error: unknown) => undefined {
  return (error) => {
    if (codeOf(error) !== code) throw error;
  };
}

function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}
