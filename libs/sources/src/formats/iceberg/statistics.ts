import type { DataType } from '#model';
import type { AvroRecord } from './metadata/avro.js';
import type { IcebergField } from './metadata/schema.js';

const DAY_MS = 86_400_000;

/** A manifest's bounds on these columns, in the form of `StateFile.statistics` and under the columns' stored names. */
export function statisticsReader(columns: IcebergField[]): (file: AvroRecord) => string {
  const byId = new Map(columns.map((column) => [column.id, column]));
  function bounds(pairs: unknown, idField: string, valueField: string): Record<string, string | undefined> {
    const found: Record<string, string | undefined> = {};
    for (const pair of Array.isArray(pairs) ? (pairs as AvroRecord[]) : []) {
      const [column, bytes] = [byId.get(Number(pair?.[idField])), pair?.[valueField]];
      if (column && Buffer.isBuffer(bytes)) found[column.stored.name] = textOf(bytes, column.type);
    }
    return found;
  }
  return ({ f125: lower, f128: upper }) =>
    JSON.stringify({ minValues: bounds(lower, 'f126', 'f127'), maxValues: bounds(upper, 'f129', 'f130') });
}

/** The spec's "Binary single-value serialization". A bound keeps the width that its column had when it was written. */
function textOf(bytes: Buffer, type: DataType): string | undefined {
  const narrow = bytes.length === 4 ? bytes.readInt32LE() : undefined;
  const wide = bytes.length === 8 ? bytes.readBigInt64LE() : undefined;
  const isoAt = (ms: number): string | undefined => new Date(ms).toJSON() ?? undefined;
  if (type.kind === 'text') return bytes.toString();
  if (type.kind === 'integer') return (narrow ?? wide)?.toString();
  if (type.kind === 'date' && narrow !== undefined) return isoAt(narrow * DAY_MS)?.split('T')[0];
  if (type.kind === 'timestamp' && wide !== undefined)
    return isoAt(Number(wide / (type.unit === 'ns' ? 1_000_000n : 1000n)));
  return undefined;
}
