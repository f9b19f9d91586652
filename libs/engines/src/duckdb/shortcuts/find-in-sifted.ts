import { join, sql, type Sql } from '#engine';
import type { Plan, PlannedColumn, Side } from '#model';
import { allSame, differences, originalOf, valueOf, type Both, type Found } from '#query';
import type { Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import type { Workspace } from '../workspace.js';
import { completed } from './find-by-key.js';
import { hashOf } from './hashes/row-hash.js';
import type { Sifted } from './hashes/unequal-rows.js';
import { onlyColumns } from './narrowed.js';

/**
 * The differences of `rows` with unique keys, from the few that `siftByKey` left. It reads their key and the `likely`
 * columns, and the others only if their hashes differ in some pair.
 */
export async function findInSifted(
  workspace: Workspace,
  plan: Plan,
  tables: Both<Table>,
  rows: Both<Sql>,
  { unequal }: Sifted,
  { likely, allColumns }: { likely: PlannedColumn[]; allColumns: boolean },
): Promise<Found> {
  async function fetch({ columns }: Plan): Promise<Both<Sql>> {
    const store = (side: Side): Promise<Sql> => {
      const values = columns.flatMap((one) => [valueOf(one), ...(one.retyped ? [originalOf(one, side)] : [])]);
      return workspace.storeUnordered(
        'rows',
        sql`select ${join(values)}, address, xor(hash, ${hashOf(likely)}) as others
          from ${rows[side]} join ${unequal[side]} using (address)`,
      );
    };
    return { left: await store('left'), right: await store('right') };
  }

  const guess = allColumns ? plan : onlyColumns(plan, [...plan.key, ...likely]);
  const first = await fetch(guess);
  const missed = sql`select 1 from ${first.left} l join ${first.right} r on ${allSame(plan.key)}
    where l.others <> r.others limit 1`;
  const isEnough = allColumns || (await workspace.engine.rows(missed)).length === 0;
  const [narrow, fetched] = isEnough ? [guess, first] : [plan, await fetch(plan)];
  const pairs = differences(DUCKDB, narrow, [{ ...fetched, on: plan.key.map(valueOf) }], true);
  const found = {
    table: await workspace.store('differences', pairs),
    tolerated: 0,
    repeatedKeys: { left: 0, right: 0 },
  };
  return narrow === plan ? found : completed(workspace, plan, tables, rows, found, { narrow, allColumns });
}
