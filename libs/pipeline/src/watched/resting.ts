import { findNodes, type Db, type NodeRecord, type UnsavedNode } from '#history';
import type { RunNode } from '#model';

// A run lists every node of its pipeline. One whose table it had no reason to look at rests: it is skipped, has no pin,
// and points to the record of the last look.

export const isResting = ({ node }: Pick<UnsavedNode, 'node'>): boolean => node.watch?.restsOn !== undefined;

/** It stands for a pattern that could not be listed, and is no table. */
export const isPatternNode = ({ name, table, watch }: RunNode): boolean =>
  table === undefined && watch?.pattern === name;

/** An edit of its logic counts once its table is written, so until then it has the logic of the `last` look. */
export function resting(record: UnsavedNode, last: UnsavedNode | undefined): UnsavedNode {
  const { sql, config } = (last ?? record).node;
  const watch = record.node.watch && { ...record.node.watch, restsOn: last?.uuid };
  const node = { ...record.node, status: 'skipped' as const, version: undefined, sql, config, watch };
  return { ...record, node, pin: null, snapshot: null, error: null };
}

/** A matched table joins its pipeline when it is first checked, unless another node needs it listed. */
export const hasJoined = ({ node: { status, watch } }: UnsavedNode): boolean =>
  status !== 'skipped' || !watch?.isAlone || watch.pattern === undefined || watch.restsOn !== undefined;

/** In place of each resting node, the record of its last look, unless that has been pruned. */
export async function asLastSeen(db: Db, records: readonly NodeRecord[]): Promise<NodeRecord[]> {
  const seen = await lastLooks(db, records);
  return records.map((record) => seen.get(record.name) ?? record);
}

/** By the names of the resting nodes. */
export async function lastLooks(db: Db, records: readonly UnsavedNode[]): Promise<Map<string, NodeRecord>> {
  const uuids = records.flatMap(({ node }) => node.watch?.restsOn ?? []);
  return new Map((await findNodes(db, uuids)).map((record) => [record.name, record]));
}
