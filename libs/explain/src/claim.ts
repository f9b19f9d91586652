import type { Sql } from '#engine';
import type { PlannedColumn, Side } from '#model';
import type { Both, Differences, FileSplit, Narrowed } from '#query';

/** A pattern, and the very rows that it is true of. */
export interface Claim {
  pattern: string;
  /** The columns whose values changed. None when whole rows came or went. */
  columns: PlannedColumn[];
  /** In the shape of a table of `differences`. */
  relation: Sql;
  /** The same rows with only these values, where that is quicker to plan. */
  only?: (values: Sql[]) => Sql;
  rows: number;
  /** The table that these rows are a part of. */
  side: Side;
  /** The message, without any segment. */
  text: string;
  /** Of an edit: the rows that changed in its columns. Its message goes on to count them. */
  changed?: number;
}

/** A diff of rows, while its tables exist. */
export interface Evidence extends Differences {
  /** The left table's rows that an edit could have touched: those with a partner, or with no key all. */
  editable: number;
  /** The `comparedRows` that the diff read, which may be only some files of each table. */
  compared: Both<Sql>;
  /** The same, for counts: with at least these columns, and with any equal rows that stayed in a database. */
  allRows: (side: Side, columns: PlannedColumn[]) => Promise<Sql>;
  /** Where it read only some: the files that it read, and those that it left out. */
  files: Both<FileSplit | undefined>;
  /** Whether any key, or with no key any row, is known to repeat. */
  hasRepeats: boolean;
  /** Set where `table` holds only some of the plan's columns. */
  narrowed?: Narrowed;
}

/** Changed rows in the shape of a table of `differences`, and how many of them changed in each column. */
export interface Edits {
  relation: Sql;
  /** Those of which `condition` holds, with only these `values`. Of a wide table, they take far less time to plan. */
  only: (values: Sql[], condition: Sql) => Sql;
  columns: { column: PlannedColumn; changed: number }[];
}

/** What may have happened to a column's values. It is only a guess until its rows have been counted. */
export interface Guess {
  pattern: string;
  holds: Sql;
  /** Follows the column's name. */
  text: string;
  /** Takes the place of `text` for a masked column. */
  maskedText?: string;
}

/** Fewer rows than this fit some pattern by chance. */
export const MIN_ROWS = 3;

export function isNearlyAll(part: number, whole: number): boolean {
  return part >= MIN_ROWS && part * 10 >= whole * 9;
}
