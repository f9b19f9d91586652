import { rootsOf } from '#config';
import { Engine } from '#engine';
import {
  enqueue,
  findRun,
  insertNodes,
  insertRun,
  lockPipeline,
  reportOf,
  retireAttempt,
  type Db,
  type History,
  type RunRecord,
} from '#history';
import type { Run, RunDiff } from '#model';
import { admitRun, assertSameRun, startingAfter } from '../intake/attempts-of-run.js';
import type { Context } from '../context.js';
import { nodesBefore, planRun, type PlannedRun, type UnsavedNode } from '../intake/plan-run.js';
import { recordPolicy } from '../intake/policy.js';
import { settleRun } from '../intake/settle-run.js';
import { advanceRuns } from './advance-runs.js';

/**
 * Takes in a run that came over the network: pins its tables and queues their snapshots. Once this resolves, the run
 * will be concluded whatever crashes. Throws `outside_roots` or `run_conflict`; a table that is missing is its node's
 * error. `stored` says that the run is a repeat, which is not checked again.
 */
export async function takeRun(context: Context, given: Run): Promise<RunRecord & { stored: boolean }> {
  const { history, config } = context;
  const description = await settleRun(context, given);
  const planned = planRun(
    { run: description, baseFolder: config.folder, roots: rootsOf(config) },
    config,
    new Date(),
    await history.read((db) => nodesBefore(db, description)),
  );
  const admitted = await Engine.with(context, (engine) => admitRun(context, engine, planned));
  if ('repeats' in admitted) return { ...admitted.repeats, stored: true };
  const { records, replaces } = admitted;
  const run = startingAfter(replaces, planned.run);
  return history.write(async (db) => {
    await lockPipeline(db, run.pipeline);
    const holder = await findRun(db, run, run.id);
    if (holder && holder.pk !== replaces?.pk) {
      assertSameRun(holder, run);
      return { ...holder, stored: true };
    }
    if (holder) await retireAttempt(db, holder);
    const nodes = records.map((record) => startingAfter(replaces, record));
    return { ...(await recordRun(db, context, run, nodes)), stored: false };
  });
}

/** The transaction holds the pipeline's lock. */
export async function recordRun(
  db: Db,
  { config }: Context,
  run: PlannedRun['run'],
  records: readonly UnsavedNode[],
): Promise<RunRecord> {
  const saved = await insertRun(db, run);
  await recordPolicy(db, config, run);
  await insertNodes(
    db,
    records.map((record) => ({ ...record, runPk: saved.pk, stage: record.pin ? 'snapshot' : 'turn' })),
  );
  const pinned = records.filter(({ pin }) => pin !== null);
  await enqueue(
    db,
    pinned.map(({ uuid }) => ({ kind: 'snapshot', id: uuid })),
  );
  if (pinned.length === 0) await advanceRuns(db, config, run);
  return saved;
}

/** A run's verdict or, until it has one, a report with the status `pending`. */
export async function runReport(history: History, run: RunRecord): Promise<RunDiff> {
  return (await history.read((db) => reportOf(db, run))) ?? pendingReport(run);
}

function pendingReport({ pipeline, id, environment, startedAt }: RunRecord): RunDiff {
  const empty = {
    baseline: null,
    late: false,
    sources: [],
    impacted: [],
    stale: [],
    commit: { before: null, after: null },
    nodes: [],
    findings: [],
  };
  return {
    reportVersion: 1,
    status: 'pending',
    summary: 'Its tables are being checked.',
    run: { pipeline, id },
    environment,
    startedAt,
    ...empty,
  };
}
