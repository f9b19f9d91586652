import type { Sql } from '#engine';
import type { Plan } from '#model';
import type { Connection, Found } from './connection.js';
import { differences } from './differences.js';
import { pairByUniqueKey, pairRows } from './pairing.js';
import type { Both } from './rows.js';

/**
 * The reference query, which defines what a diff of `comparedRows` is. It compares values, never hashes of them.
 * With `isUnique`, neither side is searched for repeated keys. With `neverNull` too, keys are joined by `=`.
 */
export async function findByValue(
  connection: Connection,
  plan: Plan,
  rows: Both<Sql>,
  isUnique: boolean = false,
  neverNull: boolean = false,
): Promise<Found> {
  const { pairings, ...repeats } = isUnique
    ? pairByUniqueKey(plan, rows, neverNull)
    : await pairRows(connection, plan, rows);
  const query = differences(connection.dialect, plan, pairings);
  return { table: await connection.store('differences', query), tolerated: 0, ...repeats };
}

/** The differences do not lead from one side's count of rows to the other's. Unless the rows moved, that is a bug. */
export class Miscount extends Error {}
