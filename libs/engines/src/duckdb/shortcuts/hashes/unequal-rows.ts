import { setImmediate as pause } from 'node:timers/promises';
import { sql, type Sql } from '#engine';
import type { Plan, PlannedColumn, Side } from '#model';
import type { Both } from '#query';
import type { Workspace } from '../../workspace.js';
import { Cancellation, type LeftOver } from './cancellation.js';
import { KeyPairing } from './key-pairing.js';
import { hashOf } from './row-hash.js';

const NUMBERS_PER_INSERT = 200_000;
const SIDES = ['left', 'right'] as const;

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
  try {
    for (const side of SIDES)
      for await (const [hashes, addresses] of engine.words(sql`select hash, address::ubigint from ${rows[side]}`))
        cancellation.add(side === 'right', hashes!, addresses!);
    return await storeLeftOver(workspace, cancellation.leftOver(), mostRows);
  } finally {
    cancellation.close();
  }
}

export interface Sifted {
  /** For each side, the `hash` and `address` of its rows, less some that cancel against an equal row. */
  unequal: Both<Sql>;
  /** Unless this is set, no key repeats on a side, and all equal rows have cancelled. */
  mayRepeat: boolean;
}

/**
 * `unequalRows` for keyed `comparedRows`, which in the same scan learns whether a key repeats among them and the
 * `equal` rows of both sides. A row's `hash` XOR `hashOf(likely)` is a hash of its other values.
 */
export async function siftByKey(
  workspace: Workspace,
  { key, values }: Plan,
  likely: PlannedColumn[],
  rows: Both<Sql> & { equal: Sql | undefined },
  mostRows: number,
): Promise<Sifted | undefined> {
  const { engine } = workspace;
  const pairing = new KeyPairing(engine.scratchFolder);
  // Hashed once more, so that the same value in a column of each kind does not cancel.
  const hash = sql`xor(${hashOf(likely)}, hash(${hashOf(values.filter((column) => !likely.includes(column)))}))`;
  const read = async (side: Side): Promise<void> => {
    const query = sql`select ${hashOf(key)}, ${hash}, address::ubigint from ${rows[side]}`;
    for await (const [keys, hashes, addresses] of engine.words(query)) pairing.add(side, keys!, hashes, addresses);
  };
  try {
    // One side's rows are decoded while the other's are taken in. Both end before a failure is thrown.
    const reading = SIDES.map(read);
    await Promise.allSettled(reading);
    await Promise.all(reading);
    if (rows.equal)
      for await (const [keys] of engine.words(sql`select ${hashOf(key)} from ${rows.equal}`))
        pairing.add('both', keys!);
    const unequal = await storeLeftOver(workspace, pairing.leftOver(), mostRows);
    return unequal && { unequal, mayRepeat: pairing.mayRepeat };
  } finally {
    pairing.close();
  }
}

async function storeLeftOver(
  workspace: Workspace,
  slices: Iterable<LeftOver>,
  mostRows: number,
): Promise<Both<Sql> | undefined> {
  const empty = (): Promise<Sql> =>
    workspace.store('unequal', sql`select 0::ubigint as hash, 0::bigint as address limit 0`);
  const tables = { left: await empty(), right: await empty() };
  const pending: Both<bigint[][]> = { left: [], right: [] };
  const insert = async (): Promise<void> => {
    for (const side of SIDES) await workspace.insertPairs(tables[side], pending[side].splice(0).flat());
  };
  let [found, inserted] = [0, 0];
  for (const { left, right } of slices) {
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
}
