import { join, name, only, sql, type Sql } from '#engine';
import type { Row } from '#model';
import { double, type Connection, type Dialect, type OpenTable } from '#query';
import type { DataFile } from '#sources';

/** Sets of a table's rows that are profiled side by side: its segments, or the whole of it as one. */
export interface Groups {
  /** Of each group. */
  rows: number[];
  relation: OpenTable['relation'];
  /** Set where the rows are those of only some files. */
  files?: DataFile[];
  /** The relation has the column `segment`, which numbers the groups from 0. */
  segmented: boolean;
}

export function wholeOf(table: OpenTable): Groups {
  return { rows: [table.rows], relation: table.relation, segmented: false };
}

/** The rows of some of a table's files, as one group. */
export function filesOf(table: OpenTable, files: DataFile[]): Groups {
  const rows = files.reduce((sum, file) => sum + file.rows, 0);
  return { rows: [rows], relation: (options) => table.relation({ ...options, files }), files, segmented: false };
}

/** The clause that gives one result row for each group, in order. */
export function eachGroup({ segmented }: Groups): Sql {
  return segmented ? sql`group by segment order by segment` : sql``;
}

/** A double that each group has its own value of. */
export function perGroup(dialect: Dialect, { segmented }: Groups, numbers: number[]): Sql {
  return segmented ? dialect.numberAt(numbers, sql`segment`) : double(only(numbers));
}

/** One column's aggregates, by label. */
export type Aggregates = Record<string, Sql>;

/** Selects all columns' aggregates in one query, and adds each column's results to what each of its groups has `found`. */
export async function scan<T extends { found: Row[] }>(
  connection: Connection,
  groups: Groups,
  relation: Sql,
  columns: T[],
  aggregatesOf: (column: T) => Aggregates,
): Promise<T[]> {
  const wanted = columns.map((column) => ({ column, aggregates: Object.entries(aggregatesOf(column)) }));
  const selected = wanted.flatMap(({ aggregates }, index) =>
    aggregates.map(([label, query]) => sql`${query} as ${name(`${label}${index}`)}`),
  );
  if (selected.length === 0) return columns;
  const rows = await connection.values(sql`select ${join(selected)} from ${relation} ${eachGroup(groups)}`);
  return wanted.map(({ column, aggregates }, index) => {
    const own = (row: Row): Row =>
      Object.fromEntries(aggregates.map(([label]) => [label, row[`${label}${index}`] ?? null]));
    return { ...column, found: rows.map((row, group) => ({ ...column.found[group], ...own(row) })) };
  });
}
