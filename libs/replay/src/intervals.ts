import { join, sql } from '#engine';
import { columnAt, type Table } from '#sources';

/**
 * The table with these columns, of intervals or their text, as intervals in one form. SQL takes 24 hours for a day, and
 * Parquet's writers turn one into the other.
 */
export function withIntervals(
  table: Table,
  isInterval: boolean[] = table.columns.map(({ type }) => type.kind === 'interval'),
): Table {
  const values = isInterval.flatMap((is, at) =>
    is ? sql`normalized_interval(${columnAt(at)}::interval) as ${columnAt(at)}` : [],
  );
  if (values.length === 0) return table;
  return {
    ...table,
    columns: table.columns.map((column, at) => (isInterval[at] ? { ...column, type: { kind: 'interval' } } : column)),
    relation: (shape) => sql`(select * replace (${join(values)}) from ${table.relation(shape)})`,
    chunksOf: undefined,
  };
}
