import { join, name, sql, type Sql } from '#engine';
import { partsOf, typeName } from '#model';
import type { SparkSession } from '#spark';
import { columnAt, holdsVariantBytes, type Column, type Table } from '#sources';
import { filesRelation } from './files-relation.js';
import { sparkPath } from './paths.js';
import { notOnSpark } from './refusal.js';
import { uniqueName } from './connection.js';
import { sparkType, unreadableIn } from './types.js';

export interface SparkRelationOptions {
  /** The indexes of the columns that are wanted. By default all are. */
  columns?: number[];
  /** Adds the BIGINT column `position`, which counts rows from 0 through the files. */
  position?: boolean;
}

/**
 * A table's rows on Spark, as a parenthesised query for `sparkText`: column n is `cn`, a struct's field n is `fn`, and
 * each has the `sparkType` of its type. Throws `notOnSpark` for a table or a wanted column that Spark cannot read exactly.
 */
export async function sparkRelation(
  session: SparkSession,
  table: Table,
  { columns = table.columns.map((_, index) => index), position = false }: SparkRelationOptions = {},
): Promise<Sql> {
  const { pin } = table;
  requireSparkFormat(table);
  for (const index of columns) requireReadable(table, table.columns[index]!);
  const stored = table.asStored!();
  // Delta's reader needs the log, does not number rows, takes partitions for UTC, and leaves out what is of the type void.
  const obstacle =
    pin.format === 'delta' && pin.files
      ? 'from a snapshot'
      : position
        ? 'in the mode "position"'
        : table.columns.some(({ writerZone }) => (writerZone ?? 'UTC') !== 'UTC')
          ? 'beside partitions in another zone than UTC'
          : table.columns.some(holdsVoid) && 'beside a column of the type void';
  if (pin.format !== 'delta' || obstacle) {
    if (stored.hasDeletions) throw notOnSpark(`apply the deletion vectors of ${pin.uri} ${obstacle}`);
    return filesRelation(session, table, stored, { columns, position });
  }
  const view = uniqueName('delta');
  const options = { versionAsOf: String(pin.version) };
  await session.createView(view, { format: 'delta', paths: [sparkPath(pin.uri)], options });
  // Spark casts a struct's fields by their places, so no name of the user's is needed.
  const outputs = columns.map((at) => sql`${columnAt(at)}::${sparkType(table.columns[at]!.type)} as ${columnAt(at)}`);
  const aliases = join(table.columns.map((_, index) => columnAt(index)));
  return sql`(select ${join([...outputs, sql`true as present`])} from ${name(view)} stored(${aliases}))`;
}

export function requireSparkFormat({ pin }: Table): void {
  if (pin.format === 'parquet' || pin.format === 'delta') return;
  throw notOnSpark(`read ${pin.format === 'csv' ? 'CSV' : 'database'} tables, and ${pin.uri} is one`);
}

function requireReadable({ pin }: Table, { name: column, type }: Column): void {
  const unreadable =
    holdsVariantBytes(type) && pin.format === 'delta' ? { kind: 'variant' as const } : unreadableIn(type);
  if (!unreadable) return;
  throw notOnSpark(`read the ${typeName(unreadable)} in the column "${column}" of ${pin.uri}`, 'Exclude the column');
}

function holdsVoid({ type }: Column): boolean {
  return type.kind === 'null' || partsOf(type).some(holdsVoid);
}
