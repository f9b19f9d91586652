import { sql, type Sql } from '#engine';
import type { Plan, Side } from '#model';
import { both, findByValue, findRepeatedKeys, type Both, type Found } from '#query';
import type { Table } from '#sources';
import type { Workspace } from '../workspace.js';
import { partReader, rowsIn, touched, type Cut } from './cut.js';
import { findIfUnique } from './find-if-unique.js';
import { hashOf } from './row-hash.js';
import { unequalRows } from './unequal-rows.js';

/** Up to this many rows, the reference query costs less than the several queries that hashes take. */
const FEW_LOOSE_ROWS = 250_000;

export interface Approach {
  allColumns: boolean;
  /** However few the rows. */
  alwaysHash: boolean;
  /** Neither side repeats a key. */
  isUnique: boolean;
}

/** The reference query's answer, from as little of two cut tables as will give it. */
export async function findInCut(
  workspace: Workspace,
  plan: Plan,
  tables: Both<Table>,
  cut: Cut,
  approach: Approach,
): Promise<Found> {
  const { alwaysHash, isUnique } = approach;
  const parts = both((side) => touched(cut, side));
  const rowsOf = partReader(plan, tables);
  const rows = both((side) => rowsOf(side, parts[side]));
  const size = rowsIn(parts.left) + rowsIn(parts.right);
  if (size === 0) return findByValue(workspace, plan, rows);

  // The left side's copies of the equal rows would read the same, so the right side's stand in for them.
  const equal = rowsOf('right', cut.equal);
  const withEqual = both((side) => sql`(from ${equal} union all by name from ${rows[side]})`);
  const byValue = async (): Promise<Found> => ({
    ...(await findByValue(workspace, plan, isUnique ? rows : withEqual, isUnique)),
    withoutHashes: true,
  });
  // Keyed rows of one side alone are counted without their other columns.
  const mayPair = plan.mode !== 'keyed' || Math.min(rowsIn(parts.left), rowsIn(parts.right)) > 0;
  const isFew = cut.inStep.length === 0 && size + 2 * rowsIn(cut.equal) <= FEW_LOOSE_ROWS;
  if (isFew && mayPair && !alwaysHash) return byValue();
  const byKey = plan.mode === 'keyed' && (await findIfUnique(workspace, plan, tables, cut, withEqual, approach));
  if (byKey) return byKey;

  const hashed = (some: Sql): Sql => sql`(select *, ${hashOf(plan.columns)} as hash from ${some})`;
  const withHashes = both((side) => hashed(rows[side]));
  const unequal = await unequalRows(workspace, withHashes, size / 4 + 1000);
  const byValueOf = (rowsAt: (side: Side) => Sql): Promise<Found> => findByValue(workspace, plan, both(rowsAt));
  if (unequal === undefined) return byValue();
  if (plan.mode === 'keyed') {
    const store = (side: Side): Promise<Sql> =>
      workspace.store('rows', sql`from ${rows[side]} semi join ${unequal[side]} using (address)`);
    const kept = { left: await store('left'), right: await store('right') };
    const found = await findByValue(workspace, plan, kept);
    return { ...found, repeatedKeys: (await findRepeatedKeys(workspace, plan, withEqual)).repeatedKeys };
  }
  // Every copy of an unequal row is read, since the report says how many rows changed in their number of copies.
  const wanted = await workspace.store(
    'wanted',
    sql`select hash from ${unequal.left} union select hash from ${unequal.right}`,
  );
  const isEmpty = (await workspace.engine.rows(sql`select 1 from ${wanted} limit 1`)).length === 0;
  if (isEmpty) return byValueOf((side) => rowsOf(side, { files: [], spans: [] }));
  const copies = (some: Sql): Sql => sql`from ${hashed(some)} semi join ${wanted} using (hash)`;
  const shared = await workspace.store('shared', copies(equal));
  return byValueOf((side) => sql`(from ${shared} union all by name (${copies(rows[side])}))`);
}
