import type { Sql } from '#engine';
import type { Counts, Plan, PlannedColumn, Samples, Side, Work } from '#model';
import type { DataFile } from '#sources';
import type { Connection } from './connection.js';
import { differences, type Differences, type Inspector } from './differences.js';
import { pairByUniqueKey, pairRows } from './pairing.js';
import type { Both } from './rows.js';

export interface Handling {
  /** Is shown every differing row, with all its columns, where the engine can export rows. */
  inspect?: Inspector;
  /** Is shown the differences on every engine, and costs no shortcut. It is not called where no row had to be read. */
  observe?: (differences: Differences) => Promise<void>;
  /** `none` runs the reference query on the whole tables, and `all` takes each shortcut however few the rows. */
  shortcuts?: 'none' | 'all';
  /** Columns in which no two rows of a side agree, in that side's own names and types. */
  uniqueKeys?: Partial<Both<string[]>>;
}

/** What a diff read of two tables, and what it found there. */
export interface Search {
  sources: Both<RowSource>;
  found?: Found;
  work?: Work;
}

/** Rows in the shape of `Table.relation`: a whole table or any part of one. */
export interface RowSource {
  relation: Sql;
  /** With any rows left out of `relation` because the other side has the very same. */
  rows: number;
  /** Set when `relation` holds only some of the table's files. */
  files?: FileSplit;
}

export type FileSplit = Record<'read' | 'unread', DataFile[]>;

export interface Found {
  /** A table of `differences`. */
  table: Sql;
  /** The pairs that only a tolerance made equal, and that `table` leaves out. */
  tolerated: number;
  repeatedKeys: Both<number>;
  multiplicityChanged?: number;
  narrowed?: Narrowed;
  /** There were so few rows, or so many with unequal hashes, that all were compared by value. */
  withoutHashes?: true;
}

/** How to do without the columns that a table of `differences` lacks. They are equal in every pair. */
export interface Narrowed {
  /** With the columns that it holds. */
  plan: Plan;
  samples(counts: Counts): Promise<Samples>;
  /** Those of `columns` that the table holds, or that may have one value throughout one of these sets of its rows. */
  mayBeShared(sets: { relation: Sql; side: Side }[], columns: PlannedColumn[]): Promise<PlannedColumn[]>;
  /** Some of the table's rows with these columns too, as `side` has them. */
  widen: (relation: Sql, side: Side, columns: PlannedColumn[]) => Sql;
}

/**
 * The reference query, which defines what a diff of `comparedRows` is. It compares values, never hashes of them.
 * With `isUnique`, neither side is searched for repeated keys.
 */
export async function findByValue(
  connection: Connection,
  plan: Plan,
  rows: Both<Sql>,
  isUnique: boolean = false,
): Promise<Found> {
  const { pairings, ...repeats } = isUnique ? pairByUniqueKey(plan, rows) : await pairRows(connection, plan, rows);
  const query = differences(connection.dialect, plan, pairings);
  return { table: await connection.store('differences', query), tolerated: 0, ...repeats };
}
