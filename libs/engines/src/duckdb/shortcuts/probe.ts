import { join, only, sql, zip, type Engine } from '#engine';
import type { Plan, PlannedColumn } from '#model';
import { allClose, allSame, both, valueOf, type Both } from '#query';
import type { Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import { headOf, partReader, rowsIn, type Cut } from './cut.js';

/** What the first rows suggest of all. It chooses a way to the answer, and is no part of one. */
export interface Probe {
  /** The columns in which a pair differs. */
  differing: PlannedColumn[];
  /** The shares of pairs that are not exactly equal, and that only a tolerance makes equal. */
  unequal: number;
  tolerated: number;
}

/** Past this share of the pairs, nearly every bucket of keys holds one that differs. */
export const SCATTERED = 0.02;
/** The second try is for shuffled rows, of which few meet. */
const TRIES = [30_000, 350_000];
const ENOUGH_PAIRS = 5_000;

/** Pairs the first loose rows of two sides. Unless one side's keys are known to be unique, it takes one left row of each. */
export async function probeLoose(
  engine: Engine,
  plan: Plan,
  tables: Both<Table>,
  { loose }: Cut,
  isUnique: boolean,
): Promise<Probe> {
  const { key, values } = plan;
  const rowsOf = partReader(plan, tables);
  const mostRows = Math.max(rowsIn(loose.left), rowsIn(loose.right));
  const counts = [sql`true`, allSame(values), allClose(DUCKDB, values), ...values.map((column) => allSame([column]))];
  let [pairs, equal, near, equalByColumn]: [number, number, number, number[]] = [0, 0, 0, []];
  for (const limit of TRIES) {
    const rows = both((side) => rowsOf(side, headOf(loose[side], limit)));
    const left = isUnique ? rows.left : sql`(select distinct on (${join(key.map(valueOf))}) * from ${rows.left})`;
    const result = await engine.read(sql`
      select ${join(counts.map((condition) => sql`count_if(${condition})`))}
      from ${left} l join ${rows.right} r on ${allSame(key)}`);
    [pairs = 0, equal = 0, near = 0, ...equalByColumn] = only(result.getRows()).map(Number);
    if (pairs >= ENOUGH_PAIRS || equal < pairs || limit >= mostRows) break;
  }

  return {
    differing: zip(values, equalByColumn).flatMap(([column, count]) => (count < pairs ? [column] : [])),
    unequal: (pairs - equal) / (pairs || 1),
    tolerated: (near - equal) / (pairs || 1),
  };
}
