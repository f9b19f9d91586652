import type { Operation } from '#model';
import type { Passage } from '../../versions.js';
import { historyOf, orderOf } from './iceberg-pin.js';
import type { Snapshot, TableMetadata } from './metadata/table-metadata.js';

/** The snapshot and those that led to it, newest first, as far back as none has expired. */
export function ancestryOf(metadata: TableMetadata, snapshot: Snapshot | undefined): Snapshot[] {
  const line = new Set<Snapshot>();
  for (let one = snapshot; one && !line.has(one); one = parentOf(metadata, one)) line.add(one);
  return [...line];
}

/** `CREATE OR REPLACE` writes a snapshot with no parent. The one that it replaced is the last before it in the log. */
function parentOf({ snapshots, snapshotLog }: TableMetadata, snapshot: Snapshot): Snapshot | undefined {
  if (snapshot.parentId !== undefined) return snapshots.get(snapshot.parentId);
  const before = snapshots.get(snapshotLog[snapshotLog.findIndex(({ id }) => id === snapshot.id) - 1]?.id ?? '');
  // pyiceberg also takes the parent from a snapshot when that expires.
  return before && before.sequence + 1 === snapshot.sequence ? before : undefined;
}

/** Whether the table had no rows before this snapshot, as against a past that has expired. */
export function isFirst({ parentId, sequence, summary }: Snapshot): boolean {
  if (parentId !== undefined || sequence > 1) return false;
  return sequence === 1 || (summary['operation'] === 'append' && summary['total-records'] === summary['added-records']);
}

/** The spec promises that a `replace` leaves the table's rows as they were. */
export const isCompaction = ({ summary }: Snapshot): boolean => summary['operation'] === 'replace';

export function operationOf({ id, timeMs, summary }: Snapshot): Operation {
  const counts = Object.entries(summary).filter(
    ([name, text]) => /^(added|deleted|removed|total)-/.test(name) && /^\d{1,15}$/.test(text),
  );
  return {
    version: id,
    operation: summary['operation'] ?? null,
    timestamp: new Date(timeMs).toISOString(),
    ...(counts.length > 0 && { metrics: Object.fromEntries(counts.map(([name, text]) => [name, Number(text)])) }),
  };
}

/** The commits that only one of two snapshots has, oldest first. Those that were undone are told as their `rollback`. */
export function passageOf(metadata: TableMetadata, left: Snapshot | undefined, right: Snapshot | undefined): Passage {
  const [from, to] = [new Set(ancestryOf(metadata, left)), new Set(ancestryOf(metadata, right))];
  const meet = [...from].some((one) => to.has(one));
  // Where expiry has cut the line, what is older than both snapshots may well be common to them.
  const floor = meet || !left || !right ? 0 : Math.min(orderOf(left), orderOf(right));
  const only = (own: Set<Snapshot>, other: Set<Snapshot>): Snapshot[] =>
    [...own].filter((one) => !other.has(one) && orderOf(one) > floor).reverse();
  const [undone, done] = [only(from, to), only(to, from)];
  const rollback = left && undone.length > 0 ? rollbackOf(metadata, left, to) : undefined;
  return {
    operations: [...(rollback ? [rollback] : undone.map(operationOf)), ...done.map(operationOf)],
    dataChanged: ![...undone, ...done].every(isCompaction),
    whole: meet || left === right,
  };
}

/** When the table, having been at `left`, was set back to one of `line`. */
function rollbackOf(metadata: TableMetadata, left: Snapshot, line: Set<Snapshot>): Operation | undefined {
  const history = historyOf(metadata).toReversed();
  const since = history.findLastIndex(({ id }) => id === left.id);
  const ids = new Set([...line].map(({ id }) => id));
  const back = since < 0 ? undefined : history.slice(since + 1).find(({ id }) => ids.has(id));
  return back && { version: back.id, operation: 'rollback', timestamp: new Date(back.timeMs).toISOString() };
}
