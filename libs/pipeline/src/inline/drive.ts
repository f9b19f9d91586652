import { randomUUID } from 'node:crypto';
import { Engine } from '#engine';
import { findRun, leaseFilesOf, lockPipeline, releaseFiles } from '#history';
import type { Db, RunRecord, Unsaved, UnsavedNode } from '#history';
import { problemOf, type RunDiff } from '#model';
import type { Context } from '../context.js';
import type { Baseline } from '../steps/baseline.js';
import { advance, ask, begin, giveUp } from '../steps/node-work.js';
import type { Asked, Compared, Paired, Read, Waiting } from '../steps/node-work.js';
import { storeRun } from '../steps/store-run.js';
import type { ComparedRun, Questions } from '../verdict/compared.js';
import { forEachNode } from './each-node.js';
import { baselinesOf } from '../watched/own-baselines.js';

// The driver that takes a run through its steps in this process. `check`, backfill, backtest and `compare` use it.

export async function snapshotAll(engine: Engine, context: Context, records: UnsavedNode[]): Promise<UnsavedNode[]> {
  const works = records.map(begin);
  const waiting = works.filter((work) => work.stage === 'snapshot');
  const done = await forEachNode(engine, context, waiting, (own, work) => tryOnce(own, context, work));
  return works.map((work) => (work.stage === 'snapshot' ? (done.get(work) ?? work) : work).record);
}

/** Compares the nodes that are paired, and replays those that are asked. */
export async function finishAll(
  engine: Engine,
  context: Context,
  works: (Paired | Asked | Compared)[],
): Promise<Compared[]> {
  const waiting = works.filter((work) => work.stage !== 'done');
  const done = await forEachNode(engine, context, waiting, (own, work) => tryOnce(own, context, work));
  return works.map((work) => (work.stage === 'done' ? work : done.get(work))).filter((work) => work?.stage === 'done');
}

function tryOnce(engine: Engine, context: Context, work: Waiting): Promise<Read | Compared> {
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
  conclude(db: Db, compared: ComparedRun): Promise<RunDiff | Questions>;
}

/** Takes back the transaction in which a run was stored, since no replay may hold the pipeline's lock. */
class Unproved extends Error {
  constructor(readonly asked: Questions) {
    super('The verdict waits for replays.');
  }
}

/**
 * Compares a snapshotted run with its baseline, and stores it with its verdict in one transaction, so that a crash
 * leaves no part of it. Gives the run that holds its id instead, where another process was first.
 */
export async function takeTurn(
  context: Context,
  turn: Turn,
  history = context.history,
): Promise<RunDiff | { holder: RunRecord }> {
  const { run, records, replaces } = turn;
  const reader = randomUUID();
  const baseline = await history.write(async (db) => {
    // Another run may replace the baseline while its files are read here. The lease keeps them from being pruned.
    if (await findRun(db, run, 'latest')) await lockPipeline(db, run.pipeline);
    const loaded = await baselinesOf(db, context.config, await turn.baselineRun(db), records);
    await leaseFilesOf(db, reader, [...loaded.nodes.values()]);
    return loaded;
  });
  const conclude = async (nodes: Compared[]): Promise<RunDiff | { holder: RunRecord }> => {
    try {
      return await history.write(async (db) => {
        await lockPipeline(db, run.pipeline);
        await releaseFiles(db, [reader]);
        const stored = await storeRun(db, run, nodes, replaces);
        if ('holder' in stored) return stored;
        const compared = { run: stored.run, baseline: renamed(baseline, stored.retired), nodes };
        const verdict = await turn.conclude(db, compared);
        if ('questions' in verdict) throw new Unproved(verdict);
        return verdict;
      });
    } catch (error) {
      if (!(error instanceof Unproved)) throw error;
      return conclude(await Engine.with(context, (engine) => finishAll(engine, context, ask(nodes, error.asked))));
    }
  };
  return conclude(await turn.compare(baseline.nodes));
}

/** The baseline, where it is the run's earlier attempt, under that attempt's new id. */
function renamed({ run, nodes }: Baseline, retired: RunRecord | null): Baseline {
  const named = [...nodes].map(
    ([name, node]) => [name, node.runPk === retired?.pk ? { ...node, runId: retired.id } : node] as const,
  );
  return { run: retired && run?.pk === retired.pk ? retired : run, nodes: new Map(named) };
}
