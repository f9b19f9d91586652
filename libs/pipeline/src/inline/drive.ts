import { randomUUID } from 'node:crypto';
import type { Engine } from '#engine';
import { findRun, leaseFilesOf, lockPipeline, releaseFiles } from '#history';
import type { Db, History, RunRecord, Unsaved, UnsavedNode } from '#history';
import { problemOf, type RunDiff } from '#model';
import type { Context } from '../context.js';
import { loadBaseline, type Baseline } from '../steps/baseline.js';
import { advance, begin, giveUp, type Compared, type Paired, type Pinned, type Read } from '../steps/node-work.js';
import { storeRun } from '../steps/store-run.js';
import type { ComparedRun } from '../verdict/compared.js';
import { forEachNode } from './each-node.js';

// The driver that takes a run through its steps in this process. `check`, backfill, backtest and `compare` use it.

export async function snapshotAll(engine: Engine, context: Context, records: UnsavedNode[]): Promise<UnsavedNode[]> {
  const works = records.map(begin);
  const waiting = works.filter((work) => work.stage === 'snapshot');
  const done = await forEachNode(engine, context, waiting, (own, work) => tryOnce(own, context, work));
  return works.map((work) => (work.stage === 'snapshot' ? (done.get(work) ?? work) : work).record);
}

export async function compareAll(engine: Engine, context: Context, works: (Paired | Compared)[]): Promise<Compared[]> {
  const waiting = works.filter((work) => work.stage === 'compare');
  const done = await forEachNode(engine, context, waiting, (own, work) => tryOnce(own, context, work));
  return works
    .map((work) => (work.stage === 'compare' ? done.get(work) : work))
    .filter((work) => work?.stage === 'done');
}

function tryOnce(engine: Engine, context: Context, work: Pinned | Paired): Promise<Read | Compared> {
  return advance(engine, context, work).catch((error: unknown) => {
    context.signal?.throwIfAborted();
    return giveUp(work, problemOf(error));
  });
}

/** What the drivers of a whole run do differently. */
export interface Turn {
  run: Unsaved<RunRecord>;
  records: UnsavedNode[];
  /** The earlier attempt whose id the run takes. */
  replaces?: RunRecord | null;
  baselineRun(db: Db): Promise<RunRecord | null>;
  compare(baseline: Baseline['nodes']): Promise<Compared[]>;
  conclude(db: Db, compared: ComparedRun): Promise<RunDiff>;
}

/**
 * Compares a snapshotted run with its baseline, and stores it with its verdict in one transaction, so that a crash
 * leaves no part of it. Gives the run that holds its id instead, where another process was first.
 */
export async function takeTurn(history: History, turn: Turn): Promise<RunDiff | { holder: RunRecord }> {
  const { run, records, replaces } = turn;
  const reader = randomUUID();
  const baseline = await history.write(async (db) => {
    // Another run may replace the baseline while its files are read here. The lease keeps them from being pruned.
    if (await findRun(db, run, 'latest')) await lockPipeline(db, run.pipeline);
    const loaded = await loadBaseline(db, await turn.baselineRun(db), records);
    await leaseFilesOf(db, reader, [...loaded.nodes.values()]);
    return loaded;
  });
  const nodes = await turn.compare(baseline.nodes);
  return history.write(async (db) => {
    await lockPipeline(db, run.pipeline);
    await releaseFiles(db, [reader]);
    const stored = await storeRun(db, run, nodes, replaces);
    if ('holder' in stored) return stored;
    return turn.conclude(db, { run: stored.run, baseline: renamed(baseline, stored.retired), nodes });
  });
}

/** The baseline, where it is the run's earlier attempt, under that attempt's new id. */
function renamed({ run, nodes }: Baseline, retired: RunRecord | null): Baseline {
  const named = [...nodes].map(
    ([name, node]) => [name, node.runPk === retired?.pk ? { ...node, runId: retired.id } : node] as const,
  );
  return { run: retired && run?.pk === retired.pk ? retired : run, nodes: new Map(named) };
}
