import { In, LessThan } from 'typeorm';
import { updateRows, type Db } from '../database/database.js';
import { Nodes, Runs } from '../entities.js';
import { updateNode } from '../nodes/stored-nodes.js';
import type { NodeRecord, RunRecord, Scope, Stage } from '../records.js';
import { scopeOf } from './runs.js';

/** The pending run whose turn it is: its verdict decides the baseline of those after it. */
export function firstPendingRun(db: Db, scope: Scope): Promise<RunRecord | null> {
  return db.findOne(Runs, { where: { ...scopeOf(scope), status: 'pending' }, order: { startedAt: 'ASC', pk: 'ASC' } });
}

export function pendingRunsBefore(db: Db, recordedAt: Date): Promise<RunRecord[]> {
  return db.findBy(Runs, { status: 'pending', recordedAt: LessThan(recordedAt.toISOString()) });
}

export function hasNodeAt(db: Db, { pk }: RunRecord, stages: readonly Stage[]): Promise<boolean> {
  return db.existsBy(Nodes, { runPk: pk, stage: In(stages) });
}

/** Changes a node only if it is still at the stage at which it was read, so that a task done twice counts once. */
export function advanceNode(
  db: Db,
  { uuid, stage }: Pick<NodeRecord, 'uuid' | 'stage'>,
  changes: Partial<Pick<NodeRecord, keyof NodeRecord>>,
): Promise<boolean> {
  return updateNode(db, { uuid, stage }, changes);
}

/** The report holds the diffs from now on. */
export async function clearWork(db: Db, { pk }: RunRecord): Promise<void> {
  await updateRows(db, Nodes, { runPk: pk }, { diff: null, baselineUuid: null, question: null });
}
