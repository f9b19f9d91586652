import { jsonOf } from '#model';
import type { Action, VectorDescriptor } from './actions.js';
import { decodePath } from './log-path.js';

/** What the log says of a file's size. */
export interface FileFacts {
  /** Decoded. */
  path: string;
  vectorId: string;
  /** With the deleted ones. Null where the file's statistics have no count that can be true. */
  records: number | null;
  deleted: number;
  bytes: number | null;
}

/** Spark and delta-rs write the count first, which saves parsing the bounds of every column. */
export const LEADING_COUNT = /^\{"numRecords":(\d{1,15})[,}]/;

export function factsOf(add: NonNullable<Action['add']>, label: string): FileFacts {
  const records = typeof add.stats === 'string' ? recordsIn(add.stats) : null;
  const deleted = add.deletionVector?.cardinality ?? 0;
  return {
    path: decodePath(add.path, label),
    vectorId: vectorId(add.deletionVector),
    records: records !== null && records >= deleted ? records : null,
    deleted,
    bytes: sizeOf(add) ?? null,
  };
}

export function sizeOf({ size }: NonNullable<Action['add']>): number | undefined {
  return isCount(size) ? size : undefined;
}

export function vectorId(vector: VectorDescriptor | null | undefined): string {
  return vector ? `${vector.storageType}${vector.pathOrInlineDv}@${vector.offset ?? ''}` : '';
}

function recordsIn(stats: string): number | null {
  const leading = LEADING_COUNT.exec(stats);
  if (leading) return Number(leading[1]);
  // Statistics are optional, so unreadable ones count as none.
  const { numRecords } = (jsonOf(stats) ?? {}) as { numRecords?: unknown };
  return isCount(numRecords) ? numRecords : null;
}

function isCount(amount: unknown): amount is number {
  return Number.isSafeInteger(amount) && Number(amount) >= 0;
}
