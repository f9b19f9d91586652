import { setImmediate } from 'node:timers/promises';
import type { Cutoffs, Db, Scope } from '#history';
import type { PruneReport } from '#model';
import type { Context } from '#pipeline';

/** One pass over the history. */
export interface Pruning extends Context {
  now: Date;
  report: PruneReport;
  /** In a dry run, the nodes and comparisons that would have let go of their files by now. */
  released: Set<string>;
  /** Whether files are deleted. A dry run does that only to make room for the real one. */
  deletesFiles: boolean;
  /** Set where a check prunes, and not `prune` or the service. */
  checked?: Checked;
}

/** The pipeline that has just been checked. */
export interface Checked {
  scope: Scope;
  /** The ids of the runs to which each limit does not apply. */
  spared: Record<keyof Cutoffs, ReadonlySet<string>>;
}

/** Time enough for any reader to have caught up with an event, and with the finding that it names. */
export const CATCH_UP_MS = 7 * 86_400_000;

export const ago = ({ now }: Pruning, durationMs: number): Date => new Date(now.getTime() - durationMs);

/** One transaction, or nothing in a dry run. */
export async function remove({ history, report }: Pruning, work: (db: Db) => Promise<void>): Promise<void> {
  if (!report.dryRun) await history.write(work);
}

/** Each page that `read` gives, told the last item of the page before, until one is empty. */
export async function* pages<T>(
  { history, signal }: Pruning,
  read: (db: Db, last: T | undefined) => Promise<T[]>,
): AsyncGenerator<T[]> {
  for (let last: T | undefined; ;) {
    // SQLite answers without yielding, so a server's requests and signals need this gap.
    await setImmediate(undefined, { signal });
    const page = await history.read((db) => read(db, last));
    if (page.length === 0) return;
    last = page.at(-1);
    yield page;
  }
}
