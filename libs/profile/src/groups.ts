import { sql, value, type Sql } from '#engine';
import type { DataFile, RelationOptions, Table } from '#sources';
import { double } from '#query';

/** Sets of a table's rows that are profiled side by side: its segments, or the whole of it as one. */
export interface Groups {
  /** Of each group. */
  rows: number[];
  relation(options?: RelationOptions): Sql;
  /** Set where the rows are those of only some files. */
  files?: DataFile[];
  /** The relation has the column `segment`, which numbers the groups from 0. */
  segmented: boolean;
}

export function wholeOf(table: Table): Groups {
  return { rows: [table.rows], relation: (options) => table.relation(options), segmented: false };
}

/** The rows of some of a table's files, as one group. */
export function filesOf(table: Table, files: DataFile[]): Groups {
  const rows = files.reduce((sum, file) => sum + file.rows, 0);
  return { rows: [rows], relation: (options) => table.relation({ ...options, files }), files, segmented: false };
}

/** The clause that gives one result row for each group, in order. */
export function eachGroup({ segmented }: Groups): Sql {
  return segmented ? sql`group by segment order by segment` : sql``;
}

/** A double that each group has its own value of. */
export function perGroup({ segmented }: Groups, numbers: number[]): Sql {
  return segmented ? sql`(${value(numbers.map(String))}::double[])[segment + 1]` : double(numbers[0]!);
}
