import { lstat, mkdtemp, readdir, rm, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { codeOf, DriftlineError, messageOf } from '#model';
import { isRunning } from '#storage';

const PREFIX = 'driftline-scratch-';
const NAME = new RegExp(`^${PREFIX}(\\d+)-\\w{6}$`);
const TOUCH_MS = 5 * 60_000;
const ABANDONED_MS = 60 * 60_000;

export interface ScratchFolder {
  path: string;
  remove(): Promise<void>;
}

let sweep: Promise<void> | undefined;

/** A new temporary folder. A process's first one also clears away those that killed processes left. */
export async function openScratchFolder(): Promise<ScratchFolder> {
  await (sweep ??= removeAbandoned(tmpdir()));
  const path = await mkdtemp(join(tmpdir(), `${PREFIX}${process.pid}-`)).catch((cause: unknown) => {
    if (isDiskFull(cause)) throw scratchFull(cause);
    const message = `Cannot write in the temporary folder ${tmpdir()} (${messageOf(cause)}). Set TMPDIR to another.`;
    throw new DriftlineError('invalid_option', message, { cause });
  });
  const touch = setInterval(() => void utimes(path, new Date(), new Date()).catch(() => undefined), TOUCH_MS).unref();
  return {
    path,
    remove() {
      clearInterval(touch);
      return rm(path, { recursive: true, force: true });
    },
  };
}

/**
 * Neither sign is enough alone: a process of another container cannot be seen, and a suspended one touches nothing.
 * A restarted container gives this process the id of the one that was killed. What cannot be removed is left.
 */
export async function removeAbandoned(parent: string): Promise<void> {
  const names = await readdir(parent).catch(() => []);
  await Promise.allSettled(
    names.map(async (name) => {
      const pid = Number(NAME.exec(name)?.[1]);
      if (!pid || (pid !== process.pid && isRunning(pid))) return;
      const path = join(parent, name);
      if (Date.now() - (await lstat(path)).mtimeMs > ABANDONED_MS) await rm(path, { recursive: true, force: true });
    }),
  );
}

/** Whether Node or DuckDB failed for want of disk space. */
export function isDiskFull(error: unknown): boolean {
  return (
    ['ENOSPC', 'EDQUOT'].includes(codeOf(error) ?? '') ||
    /^IO Error: .*(No space left on device|quota exceeded)|^Out of Memory Error: failed to offload/.test(
      messageOf(error),
    )
  );
}

export function scratchFull(cause: unknown): DriftlineError {
  const message = `The temporary folder ${tmpdir()} is full. Free space there, or set TMPDIR to a folder on a larger disk.`;
  return new DriftlineError('out_of_memory', message, { cause });
}
