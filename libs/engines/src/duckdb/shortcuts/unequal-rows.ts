import { setImmediate as pause } from 'node:timers/promises';
import { literal, sql, value, type Sql } from '#engine';
import type { Side } from '#model';
import { both, type Both } from '#query';
import type { Workspace } from '../workspace.js';
import { Cancellation } from './cancellation.js';

const NUMBERS_PER_INSERT = 200_000;

/**
 * For each side, the `hash` and `address` of the rows that no row of the other side equals, copy for copy. `rows` have
 * those two columns. Undefined past `mostRows`, when comparing all rows is the cheaper way.
 */
export async function unequalRows(
  workspace: Workspace,
  rows: Both<Sql>,
  mostRows: number,
): Promise<Both<Sql> | undefined> {
  const { engine } = workspace;
  const cancellation = new Cancellation(engine.scratchFolder);
  const read = async (side: Side): Promise<void> => {
    for await (const [hashes, addresses] of engine.words(sql`select hash, address::ubigint from ${rows[side]}`))
      cancellation.add(side === 'right', hashes!, addresses!);
  };
  try {
    await read('left');
    await read('right');
    const table = await workspace.store(
      'unequal',
      sql`select '' as side, 0::ubigint as hash, 0::bigint as address limit 0`,
    );
    const pending: Both<bigint[][]> = { left: [], right: [] };
    const insert = async (): Promise<void> => {
      for (const side of ['left', 'right'] as const) {
        const numbers = pending[side].splice(0).flat();
        const column = (place: 0 | 1): Sql =>
          sql`unnest(string_split(${value(numbers.filter((_, at) => at % 2 === place).join())}, ','))`;
        if (numbers.length > 0)
          await engine.run(sql`insert into ${table} select ${literal(side)}, ${column(0)}, ${column(1)}`);
      }
    };
    let [found, inserted] = [0, 0];
    for (const { left, right } of cancellation.leftOver()) {
      found += left.length + right.length;
      if (found / 2 > mostRows) return undefined;
      pending.left.push(left);
      pending.right.push(right);
      if (found - inserted > NUMBERS_PER_INSERT) {
        await insert();
        inserted = found;
      }
      // A worker's heartbeats go on meanwhile.
      await pause();
    }
    await insert();
    return both((side) => sql`(select hash, address from ${table} where side = ${literal(side)})`);
  } finally {
    cancellation.close();
  }
}
