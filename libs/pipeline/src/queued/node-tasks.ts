import { maskTerms, nodeConfigOf, pipelineConfigOf } from '#config';
import { Engine } from '#engine';
import {
  advanceNode,
  findNode,
  findNodes,
  findRun,
  keepFiles,
  lockPipeline,
  nodesOf,
  type History,
  type NodeRecord,
  type Stage,
} from '#history';
import type { Problem, Question } from '#model';
import { useCredentials } from '#sources';
import type { Context } from '../context.js';
import { asNamedIn } from '../names/current-names.js';
import { advance, begin, giveUp, type Asked, type Compared, type Read, type Waiting } from '../steps/node-work.js';
import { advanceRuns } from './advance-runs.js';
import { attempt } from './attempts.js';
import { withDeclaredMasks } from '../masks/declared-masks.js';
import { maskHistory } from '../masks/mask-history.js';

/** Does the work that a stored node waits for, unless it has left that stage. */
export async function nodeTask(context: Context, uuid: string, stage: Stage): Promise<void> {
  const { history, config, signal } = context;
  const record = await history.read((db) => findNode(db, uuid));
  const work = record?.stage === stage ? await workOf(context, record) : null;
  if (!record || !work) return;
  const count = (attempts: number): Promise<boolean> => history.write((db) => advanceNode(db, record, { attempts }));
  const outcome = await attempt(record.attempts, count, signal, () =>
    Engine.with(context, (engine) => {
      if (stage === 'snapshot') useCredentials(engine, nodeConfigOf(config, record.pipeline, record.name).table ?? '');
      return advance(engine, context, work);
    }),
  );
  await finishStage(context, record, 'value' in outcome ? outcome.value : giveUp(work, outcome.error));
  if (stage !== 'snapshot') await maskIfOvertaken(context, record);
}

/** A mask that came while the run was pending has not been applied to it. */
async function maskIfOvertaken(given: Context, record: NodeRecord): Promise<void> {
  const { history, config, signal } = await withDeclaredMasks(given);
  if (!config.declaredMasks?.length) return;
  const run = await history.read((db) => findRun(db, record, record.runId));
  if (run && run.status !== 'pending' && maskTerms(config).some((term) => !run.masks.includes(term)))
    await maskHistory(history, config, signal);
}

/** Ends a stored node's work with an error, if it waits for any. */
export async function abandonNode(context: Context, record: NodeRecord, error: Problem): Promise<void> {
  const work = await workOf(context, record);
  if (work) await finishStage(context, record, giveUp(work, error));
}

async function workOf({ history, config }: Context, record: NodeRecord): Promise<Waiting | null> {
  const { stage, baselineUuid, pipeline, runPk, question } = record;
  if (stage === 'prove' && question) return askedOf(history, record, question);
  const begun = begin(record);
  if (stage !== 'compare') return stage === 'snapshot' && begun.stage === 'snapshot' ? begun : null;
  const before = baselineUuid === null ? null : await history.read((db) => findNode(db, baselineUuid));
  return history.read(async (db) => ({
    stage,
    record,
    before: before && asNamedIn(record, before),
    peers: pipelineConfigOf(config, pipeline)?.checks ? await nodesOf(db, { pk: runPk }) : [],
  }));
}

async function askedOf(history: History, record: NodeRecord, question: Question): Promise<Asked> {
  const records = await history.read((db) => nodesOf(db, { pk: record.runPk }));
  const uuids = records.flatMap(({ baselineUuid }) => baselineUuid ?? []);
  const earlier = new Map((await history.read((db) => findNodes(db, uuids))).map((one) => [one.uuid, one]));
  const beforeOf = (after: NodeRecord): NodeRecord | null => {
    const before = earlier.get(after.baselineUuid ?? '');
    return before ? asNamedIn(after, before) : null;
  };
  const run = new Map(records.map((after) => [after.name, { after, before: beforeOf(after) }]));
  return { stage: 'prove', record, before: beforeOf(record), table: record.diff, question, run };
}

/** Commits a node's result, unless another worker was first, along with all that the result sets off. */
function finishStage({ history, config }: Context, stored: NodeRecord, work: Read | Compared): Promise<void> {
  const { snapshot, error, change, proof } = work.record;
  const diff = work.stage === 'done' ? work.table : null;
  return history.write(async (db) => {
    await lockPipeline(db, stored.pipeline);
    const changes = {
      stage: work.stage,
      error,
      diff,
      change,
      proof,
      ...(snapshot !== stored.snapshot && { snapshot }),
    };
    if (!(await advanceNode(db, stored, changes))) return;
    if (work.stage === 'turn' && snapshot) await keepFiles(db, [stored.uuid]);
    await advanceRuns(db, config, stored);
  });
}
