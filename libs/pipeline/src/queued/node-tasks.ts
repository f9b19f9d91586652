import { nodeConfigOf, pipelineConfigOf } from '#config';
import { Engine } from '#engine';
import { advanceNode, findNode, findRun, keepFiles, lockPipeline, nodesOf } from '#history';
import type { NodeRecord, Stage } from '#history';
import { useCredentials } from '#sources';
import { compareSnapshots, failedDiff, trivialDiff } from '../steps/compare-snapshots.js';
import type { Context } from '../context.js';
import { measureChecks } from '../steps/measure-checks.js';
import { snapshotNode } from '../steps/snapshot-node.js';
import { advanceRuns } from './advance-runs.js';
import { attempt, type Outcome } from './attempts.js';

export async function snapshotTask(context: Context, uuid: string): Promise<void> {
  const record = await nodeAt(context, uuid, 'snapshot');
  if (record === null) return;
  const outcome = await attemptOn(context, record, (engine) => {
    useCredentials(engine, nodeConfigOf(context.config, record.pipeline, record.name).table ?? '');
    return snapshotNode(engine, context, record);
  });
  await finishStage(context, record, {
    stage: 'turn',
    ...('value' in outcome ? { snapshot: outcome.value } : outcome),
  });
}

/** Compares a node with its baseline, if it has one, and runs its checks against the run's other nodes. */
export async function compareTask(context: Context, uuid: string): Promise<void> {
  const record = await nodeAt(context, uuid, 'compare');
  if (record === null) return;
  const { history, config } = context;
  const before = await baselineOf(context, record);
  const run = pipelineConfigOf(config, record.pipeline)?.checks
    ? await history.read(async (db) => nodesOf(db, (await findRun(db, record, record.runId))!))
    : [];
  let { snapshot } = record;
  const outcome = await attemptOn(context, record, async (engine) => {
    snapshot = await measureChecks(engine, context, record, run);
    return trivialDiff(before, record) ?? compareSnapshots(engine, history, before!, record);
  });
  await finishStage(context, record, {
    stage: 'done',
    diff: 'value' in outcome ? outcome.value : failedDiff(before, record, outcome.error),
    ...(snapshot !== record.snapshot && { snapshot }),
  });
}

export async function baselineOf({ history }: Context, { baselineUuid }: NodeRecord): Promise<NodeRecord | null> {
  return baselineUuid === null ? null : history.read((db) => findNode(db, baselineUuid));
}

/** Commits a node's result, unless another worker was first, along with all that the result sets off. */
export function finishStage(
  { history, config }: Context,
  record: NodeRecord,
  changes: Partial<NodeRecord>,
): Promise<void> {
  return history.write(async (db) => {
    await lockPipeline(db, record.pipeline);
    if (!(await advanceNode(db, record, changes))) return;
    if (record.stage === 'snapshot' && changes.snapshot) await keepFiles(db, [record.uuid]);
    await advanceRuns(db, config, record);
  });
}

async function nodeAt({ history }: Context, uuid: string, stage: Stage): Promise<NodeRecord | null> {
  const record = await history.read((db) => findNode(db, uuid));
  return record?.stage === stage ? record : null;
}

function attemptOn<T>(context: Context, record: NodeRecord, work: (engine: Engine) => Promise<T>): Promise<Outcome<T>> {
  const count = (attempts: number): Promise<boolean> =>
    context.history.write((db) => advanceNode(db, record, { attempts }));
  return attempt(record.attempts, count, context.signal, () => Engine.with(context, work));
}
