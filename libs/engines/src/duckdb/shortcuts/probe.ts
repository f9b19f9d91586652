import { join, only, sql, zip, type Engine, type Sql } from '#engine';
import type { Plan, PlannedColumn } from '#model';
import { allClose, allSame, type Both } from '#query';
import { DUCKDB } from '../dialect.js';

/** What the first rows suggest of all. It chooses a way to the answer, and is no part of one. */
export interface Probe {
  /** The columns in which a pair differs. */
  differing: PlannedColumn[];
  /** The shares of pairs that are not exactly equal, and that only a tolerance makes equal. */
  unequal: number;
  tolerated: number;
}

/** The second try is for shuffled rows, of which few meet. */
const TRIES = [30_000, 350_000];
const ENOUGH_PAIRS = 5_000;

/** Pairs the first rows of two sides, of which one has unique keys. */
export async function probeChanges(
  engine: Engine,
  plan: Plan,
  firstRows: (most: number) => Both<Sql>,
  mostRows: number,
): Promise<Probe> {
  const { key, values } = plan;
  const counts = [sql`true`, allSame(values), allClose(DUCKDB, values), ...values.map((column) => allSame([column]))];
  let [pairs, equal, near, equalByColumn]: [number, number, number, number[]] = [0, 0, 0, []];
  for (const limit of TRIES) {
    const rows = firstRows(limit);
    const result = await engine.read(sql`
      select ${join(counts.map((condition) => sql`count_if(${condition})`))}
      from ${rows.left} l join ${rows.right} r on ${allSame(key)}`);
    [pairs = 0, equal = 0, near = 0, ...equalByColumn] = only(result.getRows()).map(Number);
    if (pairs >= ENOUGH_PAIRS || equal < pairs || limit >= mostRows) break;
  }

  return {
    differing: zip(values, equalByColumn).flatMap(([column, count]) => (count < pairs ? [column] : [])),
    unequal: (pairs - equal) / (pairs || 1),
    tolerated: (near - equal) / (pairs || 1),
  };
}
