import { In } from 'typeorm';
import { batches, updateRows, type Db } from '../database/database.js';
import { Nodes, Runs } from '../entities.js';
import { releaseLists } from '../nodes/stored-nodes.js';
import type { RunRecord, Scope } from '../records.js';
import { scopeOf } from '../runs/runs.js';
import { releaseFiles } from './expired-files.js';

/** A place in the order of a pipeline's runs. */
export type RunPlace = Pick<RunRecord, 'startedAt' | 'pk'>;
export type RunKey = RunPlace & Pick<RunRecord, 'id' | 'recordedAt' | 'backfilled'>;

/** What pruning needs to know of a node. */
export interface NodeHold {
  uuid: string;
  runPk: number;
  hasFiles: boolean;
  /** A run may yet be compared with it. */
  needed: boolean;
}

export function runScopes(db: Db): Promise<Scope[]> {
  return db.query('select distinct pipeline, environment from runs order by pipeline, environment');
}

/** The oldest of the newest `count` runs, or null if there are fewer. */
export async function nthNewestRun(db: Db, scope: Scope, count: number): Promise<RunPlace | null> {
  const [run] = await db.find(Runs, {
    select: { pk: true, startedAt: true },
    where: scopeOf(scope),
    order: { startedAt: 'DESC', pk: 'DESC' },
    skip: count - 1,
    take: 1,
  });
  return run ?? null;
}

/** Runs before a place are past that limit. The one for `rows` is never the earlier. */
export type Cutoffs = Record<'rows' | 'history', RunPlace>;

// From the holds to the nodes, as most nodes of a long history hold nothing. SQLite keeps the order of a cross join.
const HOLDS_FILES = 'run.pk in (select "runPk" from file_uses cross join nodes where uuid = holder)';

/** The next runs that are past the limit for the history, or past the one for rows and still have some. Oldest first. */
export function expiredRuns(
  db: Db,
  scope: Scope,
  after: RunPlace,
  { rows: before, history }: Cutoffs,
  limit: number,
): Promise<RunKey[]> {
  return db
    .createQueryBuilder(Runs, 'run')
    .select(['run.pk', 'run.id', 'run.startedAt', 'run.recordedAt', 'run.backfilled'])
    .where(scopeOf(scope))
    .andWhere('(run.startedAt, run.pk) > (:from, :fromPk)', { from: after.startedAt, fromPk: after.pk })
    .andWhere('(run.startedAt, run.pk) < (:to, :toPk)', { to: before.startedAt, toPk: before.pk })
    .andWhere(`((run.startedAt, run.pk) < (:end, :endPk) or ${HOLDS_FILES})`, {
      end: history.startedAt,
      endPk: history.pk,
    })
    .orderBy({ 'run.startedAt': 'ASC', 'run.pk': 'ASC' })
    .limit(limit)
    .getMany();
}

/** What the pending runs are already being compared with. */
export async function pendingBaselines(db: Db, scope: Scope): Promise<{ runIds: string[]; nodeUuids: string[] }> {
  const pairs: { runId: string | null; nodeUuid: string | null }[] = await db
    .createQueryBuilder(Runs, 'run')
    .leftJoin('nodes', 'node', 'node.runPk = run.pk')
    .select('run.baselineId', 'runId')
    .addSelect('node.baselineUuid', 'nodeUuid')
    .distinct()
    .where({ ...scopeOf(scope), status: 'pending' })
    .getRawMany();
  return {
    runIds: pairs.flatMap(({ runId }) => runId ?? []),
    nodeUuids: pairs.flatMap(({ nodeUuid }) => nodeUuid ?? []),
  };
}

// Ordered and limited, so that both databases walk the index from the node on and stop at its first successor.
const SUCCESSOR = `
  select 1 from nodes later
  where later.pipeline = node.pipeline and later.environment = node.environment and later.name = node.name
    and (later."startedAt", later."runPk") > (node."startedAt", node."runPk") and later."startedAt" <= :horizon
    and (later.standing = node.standing or node.standing = 'failing' and later.standing <> 'none')
  order by later."startedAt", later."runPk" limit 1`;

/** The runs' nodes. One is needed if, up to `horizon`, it is its name's latest good, doubtful or built record. */
export async function nodeHolds(db: Db, runs: readonly RunKey[], horizon: string): Promise<NodeHold[]> {
  const rows: (Pick<NodeHold, 'uuid' | 'runPk'> & { file: 1 | null; replaced: 1 | null })[] = await db
    .createQueryBuilder(Nodes, 'node')
    .select('node.uuid', 'uuid')
    .addSelect('node.runPk', 'runPk')
    .addSelect('(select 1 from file_uses where holder = node.uuid and "leasedUntil" is null limit 1)', 'file')
    .addSelect(`case when node.standing = 'none' then 1 else (${SUCCESSOR}) end`, 'replaced')
    .where({ runPk: In(runs.map(({ pk }) => pk)) })
    .setParameters({ horizon })
    .getRawMany();
  return rows.map(({ uuid, runPk, file, replaced }) => ({ uuid, runPk, hasFiles: file === 1, needed: replaced !== 1 }));
}

/** Leaves the snapshots their profiles. The transaction holds the pipeline's lock. */
export async function dropRows(db: Db, uuids: readonly string[]): Promise<void> {
  for (const batch of batches(uuids)) {
    const nodes = await db.find(Nodes, { select: { uuid: true, snapshot: true }, where: { uuid: In(batch) } });
    for (const { uuid, snapshot } of nodes) {
      await updateRows(db, Nodes, { uuid }, { snapshot: snapshot && { ...snapshot, rows: { kept: 'none' } } });
    }
  }
  await releaseFiles(db, uuids);
  await releaseLists(db, uuids, ['snapshot']);
}

/** `nodeUuids` are all the runs' nodes. The transaction holds the pipeline's lock. */
export async function deleteRuns(db: Db, runs: readonly RunKey[], nodeUuids: readonly string[]): Promise<void> {
  await releaseFiles(db, nodeUuids);
  await releaseLists(db, nodeUuids);
  for (const batch of batches(runs.map(({ pk }) => pk))) {
    await db.delete(Nodes, { runPk: In(batch) });
    await db.delete(Runs, { pk: In(batch) });
  }
}
