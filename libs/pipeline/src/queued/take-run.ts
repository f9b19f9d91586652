import { rootsOf } from '#config';
import { Engine } from '#engine';
import { enqueue, lockPipeline, reportOf, type Db, type History, type RunRecord, type UnsavedNode } from '#history';
import type { DescribedRun } from '#ingest';
import type { Run, RunDiff } from '#model';
import { admitRun, assertSameRun } from '../intake/attempts-of-run.js';
import type { Context } from '../context.js';
import type { PlannedRun } from '../intake/plan-run.js';
import { recordPolicy } from '../intake/policy.js';
import { settleRun } from '../intake/settle-run.js';
import { begin } from '../steps/node-work.js';
import { storeRun } from '../steps/store-run.js';
import { advanceRuns } from './advance-runs.js';
import { takeMasks } from '../intake/take-masks.js';

/**
 * Takes in a run that came over the network: pins its tables and queues their snapshots. Once this resolves, the run
 * will be concluded whatever crashes. Throws `outside_roots` or `run_conflict`; a table that is missing is its node's
 * error. `stored` says that the run is a repeat, which is not checked again.
 */
export async function takeRun(
  given: Context,
  sent: Run,
  listing: Pick<DescribedRun, 'isConfigured' | 'maxNodes'> = {},
): Promise<RunRecord & { stored: boolean }> {
  const settled = await settleRun(given, sent);
  const context = await takeMasks(given, settled);
  const { history, config } = context;
  const described = { run: settled, baseFolder: config.folder, roots: rootsOf(config), ...listing };
  const admitted = await Engine.with(context, (engine) => admitRun(context, engine, described));
  if ('holder' in admitted) return { ...admitted.holder, stored: true };
  const { run, records, replaces } = admitted;
  return history.write(async (db) => {
    await lockPipeline(db, run.pipeline);
    return recordRun(db, context, run, records, replaces);
  });
}

/** Stores a run whose tables are pinned, and queues their snapshots. The transaction holds the pipeline's lock. */
export async function recordRun(
  db: Db,
  { config }: Context,
  run: PlannedRun['run'],
  records: readonly UnsavedNode[],
  replaces: RunRecord | null = null,
): Promise<RunRecord & { stored: boolean }> {
  const works = records.map(begin);
  const saved = await storeRun(db, run, works, replaces);
  if ('holder' in saved) {
    assertSameRun(saved.holder, run);
    return { ...saved.holder, stored: true };
  }
  await recordPolicy(db, config, run);
  const tasks = works.flatMap(({ stage, record }) => (stage === 'snapshot' ? { kind: stage, id: record.uuid } : []));
  await enqueue(db, tasks);
  if (tasks.length === 0) await advanceRuns(db, config, run);
  return { ...saved.run, stored: false };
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
