import { tableFromIPC, Type, type DataType } from '@uwdata/flechette';
import { DriftlineError, withPoint } from '#model';
import type { ArrowBatch } from './protocol.js';

export type SparkValue = null | boolean | number | string | SparkValue[] | { [name: string]: SparkValue };

const EXACT = { useBigInt: true, useDecimalInt: true, useBigIntTimestamp: true };
const DAY_MS = 86_400_000;

/** A result's rows, in the form that `SparkSession.rows` describes. As in Spark's own clients, each batch is counted. */
export function arrowRows(batches: ArrowBatch[]): Record<string, SparkValue>[] {
  let before = 0;
  return batches.flatMap(({ data, rowCount, startOffset }) => {
    const rows = rowsOf(data);
    if (rows.length !== Number(rowCount) || Number(startOffset ?? before) !== before) {
      const message = `Spark's answer has rows missing or repeated after row ${before}. Try again, and check any gateway before it.`;
      throw new DriftlineError('spark_failed', message);
    }
    before += rows.length;
    return rows;
  });
}

function rowsOf(stream: Uint8Array): Record<string, SparkValue>[] {
  // A copy, since Arrow's buffers must be aligned and a message's bytes need not be.
  const table = tableFromIPC(new Uint8Array(stream), EXACT);
  const columns = table.schema.fields.map((field, index) => ({ ...field, values: table.getChildAt(index) }));
  return Array.from({ length: table.numRows }, (_, row) =>
    Object.fromEntries(columns.map(({ name, type, values }) => [name, plain(values.at(row), type)])),
  );
}

function plain(value: unknown, type: DataType): SparkValue {
  if (value === null || value === undefined) return null;
  switch (type.typeId) {
    case Type.Decimal:
      return withPoint(String(value as bigint), type.scale);
    case Type.Float:
      return Number.isFinite(value) ? (value as number) : String(value as number);
    case Type.Date:
      return (value as number) / DAY_MS;
    case Type.Binary:
    case Type.LargeBinary:
      return Buffer.from(value as Uint8Array).toString('hex');
    case Type.List:
    case Type.LargeList:
      return Array.from(value as unknown[], (item) => plain(item, type.children[0].type));
    case Type.Struct:
      return Object.fromEntries(
        type.children.map((field) => [field.name, plain((value as Record<string, unknown>)[field.name], field.type)]),
      );
    case Type.Map: {
      const [keys, values] = (type.children[0].type as Extract<DataType, { typeId: 13 }>).children;
      return (value as [unknown, unknown][]).map(([key, item]) => ({
        key: plain(key, keys!.type),
        value: plain(item, values!.type),
      }));
    }
    default:
      return typeof value === 'bigint' ? String(value) : (value as SparkValue);
  }
}
