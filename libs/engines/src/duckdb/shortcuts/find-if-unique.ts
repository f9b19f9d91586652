import type { Sql } from '#engine';
import type { Plan, Side } from '#model';
import { comparedRows, type Both, type Found } from '#query';
import type { Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import type { Workspace } from '../workspace.js';
import { partReader, rowsIn, type Cut } from './cut.js';
import { findByKey } from './find-by-key.js';
import { beginKeyOrder, startsToRise, type KeyOrder } from './key-order.js';
import { hashesDiffer, pairedOnce } from './unique-keys.js';

/** `findByKey`, or undefined if a key may repeat among a side's `rows`: those that the cut touched, and its equal ones. */
export async function findIfUnique(
  workspace: Workspace,
  plan: Plan,
  tables: Both<Table>,
  cut: Cut,
  rows: Both<Sql>,
  { allColumns, isUnique }: { allColumns: boolean; isUnique: boolean },
): Promise<Found | undefined> {
  const { engine } = workspace;
  const find = (keysRise = false): Promise<Found> => findByKey(workspace, plan, tables, cut, { allColumns, keysRise });
  // Rows in step have the same keys on both sides and cannot fan out, so they are paired while the keys are read.
  const isInStep = rowsIn(cut.loose.left) + rowsIn(cut.loose.right) === 0;
  if (isInStep && (await startsToRise(engine, plan, tables.left))) {
    const order = await beginKeyOrder(engine, plan, comparedRows(DUCKDB, plan, 'left', tables.left.relation()), false);
    const found = await find(true);
    if ((await order()) === 'rising') return found;
  }
  if (isUnique) return find();

  const beginOrder = (side: Side): Promise<() => Promise<KeyOrder>> =>
    beginKeyOrder(engine, plan, rows[side], tables[side].files.length > 1);
  const leftOrder = await beginOrder('left');
  const isLeftUnique = async (): Promise<boolean> =>
    (await leftOrder()) !== 'unknown' || hashesDiffer(engine, plan, rows.left);
  if (isInStep) {
    const [finding, checking] = [find(), isLeftUnique()];
    await Promise.allSettled([finding, checking]);
    return (await checking) ? finding : undefined;
  }

  const rightOrder = await beginOrder('right');
  const isRightOrdered = (await rightOrder()) !== 'unknown';
  if (!(await isLeftUnique())) return undefined;
  const found = await find();
  if (isRightOrdered) return found;
  const unjoined = { files: cut.equal.files, spans: [...cut.equal.spans, ...cut.inStep.map(({ right }) => right)] };
  const others = rowsIn(unjoined) > 0 ? partReader(plan, tables)('right', unjoined) : undefined;
  const gained = rowsIn(cut.loose.right) - rowsIn(cut.loose.left);
  return (await pairedOnce(engine, plan, found.table, others, gained)) ? found : undefined;
}
