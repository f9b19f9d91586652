import { isDeepStrictEqual } from 'node:util';
import { pipelineConfigOf } from '#config';
import type { Engine } from '#engine';
import { findRun, nodesOf, type NodeRecord, type RunRecord, type UnsavedNode } from '#history';
import type { DescribedRun } from '#ingest';
import { DriftlineError, runLabel, type PinnedFile } from '#model';
import { hashObject, withinRoots } from '#storage';
import { filesOf, sourceOf, tellsRows, versionOf } from '#sources';
import type { Context } from '../context.js';
import { nodesBefore, planRun, type PlannedRun } from './plan-run.js';
import { withCarriedMasks } from '../masks/carried-masks.js';
import { nodesPreceding, withRenames } from '../names/renamed-nodes.js';
import { listRun, requireRoom } from '../watched/list-run.js';
import { pinListed } from '../watched/pin-listed.js';
import { hasJoined } from '../watched/resting.js';

/** The run that the history has already, or one to check, with its tables pinned and the attempt that it `replaces`. */
export type Admission =
  { holder: RunRecord } | { run: PlannedRun['run']; records: UnsavedNode[]; replaces: RunRecord | null };

/**
 * Tells a new run from a repeat. The latest run, described again after a table of its was written, is a new attempt.
 * Any other known id is a repeat, and throws `run_conflict` where the description is another. A `superseded` run is
 * described anew from today's project files, so its description may differ.
 */
export async function admitRun(context: Context, engine: Engine, given: DescribedRun): Promise<Admission> {
  const { history, config, now = new Date() } = context;
  const { described, seen } = await listRun(context, given);
  requireRoom(described);
  // A run that describes itself has not removed the tables that patterns found.
  const lacksMatches = !given.isConfigured && pipelineConfigOf(config, given.run.pipeline)?.tables !== undefined;
  const before = await history.read((db) =>
    nodesBefore(db, { ...given.run, partial: given.run.partial || lacksMatches }),
  );
  const { run, nodes } = planRun(described, config, now, before);
  const pinned = async (): Promise<UnsavedNode[]> => (await pinListed(engine, nodes, seen)).filter(hasJoined);
  const stored = await history.read((db) => findRun(db, run, run.id));
  const linked = (records: UnsavedNode[]): Promise<UnsavedNode[]> => linkRun(engine, context, run, records);
  if (stored === null) return { run, records: await linked(await pinned()), replaces: null };
  if (described.superseded) return { holder: stored };
  const latest = await history.read((db) => findRun(db, run, 'latest'));
  if (latest?.pk === stored.pk) {
    const earlier = new Map((await history.read((db) => nodesOf(db, stored))).map((node) => [node.name, node]));
    const records = await pinned();
    // An attempt comes after the one that it replaces, whatever time its description gives.
    const startedAt = stored.startedAt > run.startedAt ? stored.startedAt : run.startedAt;
    for (const record of records) {
      if (!(await wasRewritten(engine, earlier.get(record.name), record))) continue;
      const attempt = await linked(records.map((one) => ({ ...one, startedAt })));
      return { run: { ...run, startedAt }, records: attempt, replaces: stored };
    }
  }
  assertSameRun(stored, run);
  return { holder: stored };
}

/** A run's pinned nodes with what they take from others: their former names, and the masks of the columns above. */
export async function linkRun(
  engine: Engine,
  context: Context,
  run: PlannedRun['run'],
  records: readonly UnsavedNode[],
): Promise<UnsavedNode[]> {
  const preceding = await nodesPreceding(context.history, run);
  return withCarriedMasks(engine, context, await withRenames(engine, context.history, records, preceding), preceding);
}

/** The same description twice is one run. Another under the same identity is refused. */
export function assertSameRun(stored: RunRecord, run: PlannedRun['run']): void {
  if (stored.fingerprint === run.fingerprint) return;
  const message = `The history already has a run ${runLabel(run)} with another description. Give this one its own id or, if its project or config has been edited since, run the pipeline again.`;
  throw new DriftlineError('run_conflict', message);
}

/** A table that was only touched, moved or written again with the same bytes is the same. */
async function wasRewritten(engine: Engine, before: NodeRecord | undefined, after: UnsavedNode): Promise<boolean> {
  const [was, now] = [before?.pin ?? null, after.pin];
  if (before && after.error?.code === 'invalid_settings') return false;
  if (!before || was === null || now === null) return was !== now;
  if (versionOf(now)) return !isDeepStrictEqual(versionOf(was), versionOf(now));
  if (tellsRows(now) && isDeepStrictEqual(was, JSON.parse(JSON.stringify(now)))) return false;
  // Its snapshot is yet to be taken, and will see the rows as they are now.
  if (!tellsRows(now) && before.stage === 'snapshot') return false;
  const rows = before.snapshot?.rows;
  if (rows?.kept !== 'copied') return true;
  const copies = new Map(rows.files.map((copy) => [copy.path, copy]));
  const isCopied = async ({ path, location, bytes, stamp }: PinnedFile): Promise<boolean> => {
    const copy = copies.get(path);
    if (copy?.bytes !== bytes) return false;
    return (
      (sourceOf(now).rowsIn !== 'database' && copy.stamp === stamp) ||
      copy.hash === (await hashObject(location, engine.signal))
    );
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
