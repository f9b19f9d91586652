import type { Sql } from '#engine';
import type { Counts, Plan, PlannedColumn, Samples, Side } from '#model';
import type { Workbench } from './dialect.js';
import { differences } from './differences.js';
import { pairByUniqueKey, pairRows } from './pairing.js';
import type { Both } from './rows.js';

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
  widen(relation: Sql, side: Side, columns: PlannedColumn[]): Sql;
}

/**
 * The reference query, which defines what a diff of `comparedRows` is. It compares values, never hashes of them.
 * With `isUnique`, neither side is searched for repeated keys.
 */
export async function findByValue(
  workspace: Workbench,
  plan: Plan,
  rows: Both<Sql>,
  isUnique: boolean = false,
): Promise<Found> {
  const { pairings, ...repeats } = isUnique ? pairByUniqueKey(plan, rows) : await pairRows(workspace, plan, rows);
  const query = differences(plan, pairings, false, workspace.dialect);
  return { table: await workspace.store('differences', query), tolerated: 0, ...repeats };
}
