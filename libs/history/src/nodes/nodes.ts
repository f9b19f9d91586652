import { Between, In, IsNull, Not, type FindOptionsWhere } from 'typeorm';
import type { NodeOutcome } from '#model';
import { batches, insertRows, updateRows, type Db } from '../database/database.js';
import { Nodes } from '../entities.js';
import { namesOf, type Named } from './node-names.js';
import type { NodeRecord, RunRecord, Scope, Standing } from '../records.js';
import { scopeOf } from '../runs/runs.js';

export { everCarried, lastNamed, namesOf, renameOpen } from './node-names.js';

export function insertNodes(db: Db, nodes: readonly NodeRecord[]): Promise<void> {
  return insertRows(db, Nodes, nodes);
}

/** In the order in which the run lists them. With `name`, that one or none. */
export function nodesOf(db: Db, { pk }: Pick<RunRecord, 'pk'>, name?: string): Promise<NodeRecord[]> {
  return db.find(Nodes, { where: { runPk: pk, ...(name !== undefined && { name }) }, order: { position: 'ASC' } });
}

/** The latest record of a node that has one of `standings`, from a run that started no later than the node's own. */
export async function earlierNode(
  db: Db,
  node: Scope & Named & { startedAt: string },
  standings: readonly Standing[],
): Promise<NodeRecord | null> {
  const where = upTo(node, standings);
  const [found] = await db.find(Nodes, { where, order: { startedAt: 'DESC', runPk: 'DESC' }, take: 1 });
  return found ?? null;
}

/** The same, but the oldest. */
export function firstNode(
  db: Db,
  node: Scope & Named & { startedAt: string },
  standing: Standing,
): Promise<NodeRecord | null> {
  return db.findOne(Nodes, { where: upTo(node, [standing]), order: { startedAt: 'ASC', runPk: 'ASC' } });
}

/** The latest record that has a snapshot, even one whose table then could not be compared. */
export function lastSeen(db: Db, node: Scope & Named & { startedAt: string }): Promise<NodeRecord | null> {
  const where = upTo(node, ['none', 'failing', 'doubtful', 'good']).map((one) => ({ ...one, snapshot: Not(IsNull()) }));
  return db.findOne(Nodes, { where, order: { startedAt: 'DESC', runPk: 'DESC' } });
}

function upTo(
  node: Scope & Named & { startedAt: string },
  standings: readonly Standing[],
): FindOptionsWhere<NodeRecord>[] {
  return namesOf(node).map(({ name, since = '', until = node.startedAt }) => ({
    ...scopeOf(node),
    name,
    standing: In(standings),
    startedAt: Between(since, until < node.startedAt ? until : node.startedAt),
  }));
}

export async function setStanding(db: Db, nodes: readonly NodeRecord[], standing: Standing): Promise<void> {
  for (const batch of batches(nodes))
    await updateRows(db, Nodes, { uuid: In(batch.map(({ uuid }) => uuid)) }, { standing });
}

export async function saveOutcome(
  db: Db,
  { uuid }: Pick<NodeRecord, 'uuid'>,
  standing: Standing,
  outcome: NodeOutcome,
): Promise<void> {
  await updateRows(db, Nodes, { uuid }, { standing, outcome });
}

export function findNode(db: Db, uuid: string): Promise<NodeRecord | null> {
  return db.findOneBy(Nodes, { uuid });
}

export async function findNodes(db: Db, uuids: readonly string[]): Promise<NodeRecord[]> {
  const found = [];
  for (const batch of batches(uuids)) found.push(...(await db.findBy(Nodes, { uuid: In(batch) })));
  return found;
}
