import { randomUUID } from 'node:crypto';
import { Engine } from '#engine';
import { chainAbove, filesKeptTwice, forgetDifference, isFileOf, isLeased, lockFile, LONGEST_CHAIN } from '#history';
import { markShrunk, markWholeCopyRemoved, saveDifference, wasWholeCopyRemoved } from '#history';
import { codeOf } from '#model';
import { findDifference, type Context } from '#pipeline';
import { removeObject, statObject } from '#storage';
import { planShrinking } from './plan-shrinking.js';

/** A check adds one snapshot of a node, so it catches up with an older history and is never held up for long. */
const SNAPSHOTS_PER_CHECK = 4;

/**
 * Rewrites the copies of older runs as differences from the next run's, and gives the number of whole copies that went.
 * It may run beside checks, comparisons, pruning and itself, and may be stopped at any point. For the pipeline that was
 * just `checked`, it does a check's share of that work.
 */
export async function shrinkHistory(context: Context, checked?: string): Promise<number> {
  const { history } = context;
  const plan = await planShrinking(context, checked);
  // A database that is put back must know how to rebuild every copy that is gone, so the pipeline's next check removes it.
  const waits = checked !== undefined && history.mayBePutBack;
  let removed = await removeWholeCopies(context, waits ? checked : undefined);
  const finished: string[] = [];
  const mark = (): Promise<void> => history.write((db) => markShrunk(db, finished.splice(0)));
  const rewritten = new Map<string, number>();
  for (const [done, replaced] of plan.entries()) {
    context.signal?.throwIfAborted();
    const { uuid, environment, name } = replaced.record;
    const node = JSON.stringify([environment, name]);
    if (checked !== undefined && rewritten.get(node) === SNAPSHOTS_PER_CHECK) continue;
    const pairs = await replaced.pairs();
    for (const { hash, successor } of pairs) {
      context.onProgress?.({ step: 'shrink', node: name, done, total: plan.length });
      await rewrite(context, hash, successor);
      if (!waits) removed += await removeWholeCopies(context);
    }
    finished.push(uuid);
    if (pairs.length === 0) continue;
    rewritten.set(node, (rewritten.get(node) ?? 0) + 1);
    await mark();
  }
  if (finished.length > 0) await mark();
  return removed;
}

async function rewrite(context: Context, hash: string, successor: string): Promise<void> {
  const { history, signal } = context;
  const { snapshots } = history;
  const holder = randomUUID();
  try {
    for (const one of [hash, successor]) await noticeNewCopy(context, one);
    const differences = await snapshots.read(holder, [hash, successor]);
    let base = successor;
    while (differences.has(base)) base = differences.get(base)!.base;
    if (differences.has(hash) || base === hash) return;
    if ((await history.read((db) => chainAbove(db, hash))) >= LONGEST_CHAIN) return;
    const difference = await Engine.with(context, (engine) =>
      findDifference(engine, snapshots, holder, { hash, base }),
    ).catch((error: unknown) => {
      if (signal?.aborted || !STAYS_WHOLE.test(codeOf(error) ?? '')) throw error;
    });
    if (difference) await history.write((db) => saveDifference(db, difference));
  } finally {
    await snapshots.release(holder);
  }
}

/** DuckDB's own errors have no code. Any other trouble, as with a disk or a store, may be over by the next time. */
const STAYS_WHOLE = /^(|corrupt_file|unsupported_parquet|limit_exceeded|data_file_missing|out_of_memory)$/;

/** A reader leases a file before it looks for the whole copy, so under the file's lock one with no lease has no reader. */
async function removeWholeCopies({ history }: Context, pipeline?: string): Promise<number> {
  let removed = 0;
  for (const hash of await history.read(filesKeptTwice)) {
    if (pipeline !== undefined && !(await history.read((db) => isFileOf(db, hash, pipeline)))) continue;
    await history.write(async (db) => {
      if (!(await lockFile(db, hash)) || (await isLeased(db, hash, new Date()))) return;
      if (!(await markWholeCopyRemoved(db, hash))) return;
      await removeObject(history.snapshots.locationOf(hash));
      removed += 1;
    });
  }
  return removed;
}

/** A table that goes back to an earlier state is copied whole again, and that copy then replaces the difference. */
async function noticeNewCopy({ history }: Context, hash: string): Promise<void> {
  if (!(await history.read((db) => wasWholeCopyRemoved(db, hash)))) return;
  await history.write(async (db) => {
    if ((await lockFile(db, hash)) && (await statObject(history.snapshots.locationOf(hash))))
      await forgetDifference(db, hash);
  });
}
