import { join, literal, sql, type Engine, type Sql } from '#engine';
import { mapLeaves, type DataType, type Field, type Problem } from '#model';
import { convert } from '../types/convert.js';
import { columnAt } from '../types/engine-type.js';
import type { Digits } from './free-numeric.js';

/**
 * What an extract says about itself in its footer. An extract is a database table's rows in one Parquet file, with
 * positional names and each column in its `storedType`. Snapshots are extracts, so this shape may only grow.
 */
export interface Manifest {
  columns: ExtractColumn[];
  /** Whether the order of the rows means something. */
  ordered: boolean;
  warnings: Problem[];
}

export interface ExtractColumn extends Field {
  /** Set for a number with no declared precision. It is stored as text with no trailing zeros. */
  digits?: Digits;
}

export const MANIFEST_KEY = 'driftline.manifest';

/** Writes `values`, one for each column, which are selected from `source`. */
export function writeExtract(
  engine: Engine,
  path: string,
  manifest: Manifest,
  values: { stored: Sql }[],
  source: Sql,
): Promise<void> {
  const outputs = values.map(({ stored }, index) => sql`${stored} as ${columnAt(index)}`);
  return engine.run(sql`
    copy (select ${join(outputs)} from ${source}) to ${literal(path)}
    (format parquet, kv_metadata {${literal(MANIFEST_KEY)}: ${literal(JSON.stringify(manifest))}})`);
}

/** DuckDB would write a 128-bit integer as a double, and cut an interval to milliseconds. Text keeps them. */
export function storedType(type: DataType): DataType {
  return mapLeaves(type, (leaf) => (leaf.kind === 'interval' || is128Bits(leaf) ? { kind: 'text' } : leaf));
}

const is128Bits = (leaf: DataType): boolean =>
  leaf.kind === 'timestamp' ? leaf.wide === true : leaf.kind === 'integer' && leaf.bits === 128;

export const toStored = (value: Sql, type: DataType): Sql => convert(value, type, storedType(type));
