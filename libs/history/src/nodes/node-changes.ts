import type { NodeChange, NodeOutcome } from '#model';
import type { Db } from '../database/database.js';
import { recordsOf, type Named } from './node-names.js';
import { isAccepted } from './node-states.js';
import { findNode, findNodes } from './nodes.js';
import type { NodeRecord, Scope, SnapshottedNode } from '../records.js';
import { select, type Values } from '../database/select.js';

/** A node of a run. One that the history does not have yet comes after all that started with it. */
type Place = Scope & Named & { startedAt: string; runPk?: number };

/** The end of a query for the node's last snapshots before its own, newest first. */
function snapshotsQuery(node: Place, take: number): [string, Values] {
  const { condition, values } = recordsOf(node);
  const { startedAt, runPk = 2 ** 31 - 1 } = node;
  return [
    `where ${condition} and standing <> 'none' and (nodes."startedAt", "runPk") < (:startedAt, :runPk)
       and snapshot is not null order by nodes."startedAt" desc, "runPk" desc limit :take`,
    { ...values, startedAt, runPk, take },
  ];
}

/** The node in the last runs before its own that saw its table, newest first. */
export async function snapshotsBefore(db: Db, node: Place, take: number): Promise<(NodeRecord & SnapshottedNode)[]> {
  const [query, values] = snapshotsQuery(node, take);
  const found = [];
  for (const { uuid } of await select<{ uuid: string }>(db, `select uuid from nodes ${query}`, values)) {
    const record = await findNode(db, uuid);
    if (record?.snapshot) found.push(record);
  }
  return found;
}

/** The node's first record from a run that started at this time, other than the one with this uuid. */
export async function nodeStartedAt(db: Db, node: Place, startedAt: string, other: string): Promise<NodeRecord | null> {
  const records = await snapshotsBefore(db, { ...node, startedAt, runPk: undefined }, 5);
  return (
    records.find((record) => record.startedAt === startedAt && record.uuid !== other && !record.outcome?.faults) ??
    records.find((record) => record.startedAt === startedAt && record.uuid !== other) ??
    null
  );
}

export interface StoredChange {
  runId: string;
  change: NodeChange;
  outcome: NodeOutcome | null;
  accepted: boolean;
}

/** The node's changes in the last runs before its own, oldest first. */
export async function changesBefore(db: Db, node: Place, take: number): Promise<StoredChange[]> {
  const [query, values] = snapshotsQuery(node, take);
  const rows = await select<{ runId: string; change: string; outcome: string | null; acceptedAt: string | null }>(
    db,
    `select "runId", change, outcome, "acceptedAt" from nodes join runs on runs.pk = "runPk" ${query}`,
    values,
  );
  return rows.toReversed().flatMap((row) => {
    const outcome = JSON.parse(row.outcome ?? 'null');
    return row.change
      ? { runId: row.runId, change: JSON.parse(row.change), outcome, accepted: isAccepted(row, outcome) }
      : [];
  });
}

/** Whether the node has been accepted as a run left it that started at or after this time. */
export async function isAcceptedSince(db: Db, node: Scope & Named, startedAt: string): Promise<boolean> {
  const { condition, values } = recordsOf(node);
  const query = `select uuid from nodes join runs on runs.pk = "runPk"
    where ${condition} and nodes."startedAt" >= :startedAt and standing <> 'none' and "acceptedAt" is not null limit 1`;
  return (await select(db, query, { ...values, startedAt })).length > 0;
}

/**
 * The nodes that were accepted in the failing runs after a baseline, up to a time, oldest first. There are none where a
 * sound run lies between, as the baseline is then pinned.
 */
export async function nodesAcceptedAfter(
  db: Db,
  baseline: Scope & { startedAt: string },
  until: string,
): Promise<NodeRecord[]> {
  const { pipeline, environment, startedAt } = baseline;
  const later = `from runs where pipeline = :pipeline and environment = :environment
    and "startedAt" > :startedAt and "startedAt" <= :until and status <> 'pending'`;
  const rows = await select<{ uuid: string }>(
    db,
    `select uuid from nodes where not exists (select 1 ${later} and not failing)
       and "runPk" in (select pk ${later}) and standing = 'good'`,
    { pipeline, environment, startedAt, until },
  );
  const records = await findNodes(
    db,
    rows.map(({ uuid }) => uuid),
  );
  return records.toSorted((a, b) => Date.parse(a.startedAt) - Date.parse(b.startedAt) || a.runPk - b.runPk);
}
