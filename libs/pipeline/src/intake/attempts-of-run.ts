import { isDeepStrictEqual } from 'node:util';
import type { Engine } from '#engine';
import { findRun, nodesOf, type NodeRecord, type RunRecord } from '#history';
import { DriftlineError, runLabel, type PinnedFile, type TablePin } from '#model';
import { hashObject, withinRoots } from '#storage';
import { filesOf, isDatabasePin } from '#sources';
import type { Context } from '../context.js';
import type { PlannedRun, UnsavedNode } from './plan-run.js';
import { pinNodes } from '../steps/snapshot-node.js';

/** A run that the history has already, or the pinned nodes of one to check, with the attempt that it `replaces`. */
export type Admission = { repeats: RunRecord } | { records: UnsavedNode[]; replaces: RunRecord | null };

/**
 * Tells a new run from a repeat. The latest run, described again after a table of its was written, is a new attempt.
 * Any other known id is a repeat, and throws `run_conflict` where the description is another. A `superseded` run is
 * described anew from today's project files, so its description may differ.
 */
export async function admitRun(
  { history }: Context,
  engine: Engine,
  { run, nodes }: PlannedRun,
  { superseded = false } = {},
): Promise<Admission> {
  const stored = await history.read((db) => findRun(db, run, run.id));
  if (stored === null) return { records: await pinNodes(engine, nodes), replaces: null };
  if (superseded) return { repeats: stored };
  const latest = await history.read((db) => findRun(db, run, 'latest'));
  if (latest?.pk === stored.pk) {
    const earlier = new Map((await history.read((db) => nodesOf(db, stored))).map((node) => [node.name, node]));
    const records = await pinNodes(engine, nodes);
    for (const record of records)
      if (await wasRewritten(engine, earlier.get(record.name), record)) return { records, replaces: stored };
  }
  assertSameRun(stored, run);
  return { repeats: stored };
}

/** The same description twice is one run. Another under the same identity is refused. */
export function assertSameRun(stored: RunRecord, run: PlannedRun['run']): void {
  if (stored.fingerprint === run.fingerprint) return;
  const message = `The history already has a run ${runLabel(run)} with another description. Give this one its own id or, if its project or config has been edited since, run the pipeline again.`;
  throw new DriftlineError('run_conflict', message);
}

/** An attempt comes after the one that it replaces, whatever time its description gives. */
export function startingAfter<Timed extends { startedAt: string }>(replaced: RunRecord | null, timed: Timed): Timed {
  return replaced && replaced.startedAt > timed.startedAt ? { ...timed, startedAt: replaced.startedAt } : timed;
}

/** A table that was only touched, moved or written again with the same bytes is the same. */
async function wasRewritten(engine: Engine, before: NodeRecord | undefined, after: UnsavedNode): Promise<boolean> {
  const [was, now] = [before?.pin ?? null, after.pin];
  if (!before || was === null || now === null) return was !== now;
  if (was.format === 'delta' && now.format === 'delta')
    return was.tableId !== now.tableId || was.version !== now.version;
  if (tellsRows(now) && isDeepStrictEqual(was, JSON.parse(JSON.stringify(now)))) return false;
  // Its snapshot is yet to be taken, and will see the rows as they are now.
  if (!tellsRows(now) && before.stage === 'snapshot') return false;
  const rows = before.snapshot?.rows;
  if (rows?.kept !== 'copied') return true;
  const copies = new Map(rows.files.map((copy) => [copy.path, copy]));
  const isCopied = async ({ path, location, bytes, stamp }: PinnedFile): Promise<boolean> => {
    const copy = copies.get(path);
    if (copy?.bytes !== bytes) return false;
    return (!isDatabasePin(now) && copy.stamp === stamp) || copy.hash === (await hashObject(location, engine.signal));
  };
  try {
    const files = await withinRoots(after.roots && [...after.roots, engine.scratchFolder], () => filesOf(engine, now));
    for (const file of files) if (!(await isCopied(file))) return true;
    return files.length !== copies.size;
  } catch (error) {
    // The attempt reports why the table cannot be read.
    if (error instanceof DriftlineError && !engine.signal?.aborted) return true;
    throw error;
  }
}

/** Whether two equal pins stand for the same rows. */
const tellsRows = (pin: TablePin): boolean => pin.format !== 'postgres' || pin.stamp !== undefined;
