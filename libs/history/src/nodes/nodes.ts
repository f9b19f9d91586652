import { Between, In, IsNull, Not, type FindOptionsWhere } from 'typeorm';
import type { NodeOutcome } from '#model';
import { batches, updateRows, type Db } from '../database/database.js';
import { Nodes } from '../entities.js';
import { namesOf, type Named } from './node-names.js';
import type { NodeRecord, RunRecord, Scope, Standing } from '../records.js';
import { scopeOf } from '../runs/runs.js';
import { readNodes } from './stored-nodes.js';

export { everCarried, lastNamed, namesOf, renameOpen } from './node-names.js';
export { insertNodes } from './stored-nodes.js';

/** In the order in which the run lists them. With `name`, that one or none. */
export function nodesOf(db: Db, { pk }: Pick<RunRecord, 'pk'>, name?: string): Promise<NodeRecord[]> {
  return readNodes(db, { where: { runPk: pk, ...(name !== undefined && { name }) }, order: { position: 'ASC' } });
}

/** The latest record of a node that has one of `standings`, from a run that started no later than the node's own. */
export function earlierNode(
  db: Db,
  node: Scope & Named & { startedAt: string },
  standings: readonly Standing[],
): Promise<NodeRecord | null> {
  return oneNode(db, upTo(node, standings), 'DESC');
}

/** The same, but the oldest. */
export function firstNode(
  db: Db,
  node: Scope & Named & { startedAt: string },
  standing: Standing,
): Promise<NodeRecord | null> {
  return oneNode(db, upTo(node, [standing]), 'ASC');
}

/** The latest record that has a snapshot, even one whose table then could not be compared. */
export function lastSeen(db: Db, node: Scope & Named & { startedAt: string }): Promise<NodeRecord | null> {
  const where = upTo(node, ['none', 'failing', 'doubtful', 'good']).map((one) => ({ ...one, snapshot: Not(IsNull()) }));
  return oneNode(db, where, 'DESC');
}

async function oneNode(
  db: Db,
  where: FindOptionsWhere<NodeRecord>[],
  order: 'ASC' | 'DESC',
): Promise<NodeRecord | null> {
  const [found] = await readNodes(db, { where, order: { startedAt: order, runPk: order }, take: 1 });
  return found ?? null;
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

export async function findNode(db: Db, uuid: string): Promise<NodeRecord | null> {
  return (await findNodes(db, [uuid]))[0] ?? null;
}

export async function findNodes(db: Db, uuids: readonly string[]): Promise<NodeRecord[]> {
  const found = [];
  for (const batch of batches(uuids)) found.push(...(await readNodes(db, { where: { uuid: In(batch) } })));
  return found;
}
