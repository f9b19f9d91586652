import { setImmediate as pause } from 'node:timers/promises';
import { sql, type Sql } from '#engine';
import type { Side } from '#model';
import type { Both } from '#query';
import type { Workspace } from '../../workspace.js';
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
    const empty = (): Promise<Sql> =>
      workspace.store('unequal', sql`select 0::ubigint as hash, 0::bigint as address limit 0`);
    const tables = { left: await empty(), right: await empty() };
    const pending: Both<bigint[][]> = { left: [], right: [] };
    const insert = async (): Promise<void> => {
      for (const side of ['left', 'right'] as const)
        await workspace.insertPairs(tables[side], pending[side].splice(0).flat());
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
    return tables;
  } finally {
    cancellation.close();
  }
}
