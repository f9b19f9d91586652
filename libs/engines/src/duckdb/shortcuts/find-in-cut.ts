import { sql, type Sql } from '#engine';
import type { Plan, Side } from '#model';
import { both, comparedRows, findByValue, findRepeatedKeys, type Both, type Found } from '#query';
import type { Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import type { Workspace } from '../workspace.js';
import { partReader, rowsIn, touched, type Cut } from './cut.js';
import { findByKey } from './find-by-key.js';
import { findInSifted } from './find-in-sifted.js';
import { hashOf } from './hashes/row-hash.js';
import { siftByKey, unequalRows } from './hashes/unequal-rows.js';
import { beginKeyOrder, startsToRise, type KeyOrder } from './key-order.js';
import { probeLoose, SCATTERED, type Probe } from './probe.js';
import { hashesDiffer, pairedOnce } from './unique-keys.js';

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
  // With a key they pair with each other, and matter only as far as their keys repeat.
  const equal = rowsOf('right', cut.equal, plan.mode === 'keyed' ? plan.key : undefined);
  const withEqual = both((side) => sql`(from ${equal} union all by name from ${rows[side]})`);
  const withRepeats = async (found: Found): Promise<Found> => ({
    ...found,
    repeatedKeys: (await findRepeatedKeys(workspace, plan, withEqual)).repeatedKeys,
  });
  const hasEqual = !isUnique && rowsIn(cut.equal) > 0;
  const byValue = async (): Promise<Found> => {
    const found = await findByValue(workspace, plan, plan.mode === 'keyed' || isUnique ? rows : withEqual, isUnique);
    return { ...(plan.mode === 'keyed' && hasEqual ? await withRepeats(found) : found), withoutHashes: true };
  };
  // Keyed rows of one side alone are counted without their other columns.
  const mayPair = plan.mode !== 'keyed' || Math.min(rowsIn(parts.left), rowsIn(parts.right)) > 0;
  const isFew =
    cut.inStep.length === 0 &&
    Math.min(size + 2 * rowsIn(cut.equal), tables.left.rows + tables.right.rows) <= FEW_LOOSE_ROWS;
  if (isFew && mayPair && !alwaysHash) return byValue();
  const maySift = plan.mode === 'keyed' && mayPair && cut.inStep.length === 0 && !isOneInteger(plan);
  const probed = maySift ? await probeLoose(workspace.engine, plan, tables, cut, isUnique) : undefined;
  const scanned = { ...rows, equal: hasEqual ? equal : undefined };
  const sifted =
    probed && probed.unequal <= SCATTERED
      ? await siftByKey(workspace, plan, probed.differing, scanned, size / 10 + 1000)
      : undefined;
  if (probed && sifted && !sifted.mayRepeat)
    return findInSifted(workspace, plan, tables, rows, sifted, { ...approach, likely: probed.differing });
  const byKey =
    plan.mode === 'keyed' &&
    !sifted &&
    (await findIfUnique(workspace, plan, tables, cut, withEqual, { ...approach, probed }));
  if (byKey) return byKey;

  const hashed = (some: Sql): Sql => sql`(select *, ${hashOf(plan.columns)} as hash from ${some})`;
  const withHashes = both((side) => hashed(rows[side]));
  const unequal = sifted?.unequal ?? (await unequalRows(workspace, withHashes, size / 4 + 1000));
  const byValueOf = (rowsAt: (side: Side) => Sql): Promise<Found> => findByValue(workspace, plan, both(rowsAt));
  if (unequal === undefined) return byValue();
  if (plan.mode === 'keyed') {
    const store = (side: Side): Promise<Sql> =>
      workspace.store('rows', sql`from ${rows[side]} semi join ${unequal[side]} using (address)`);
    const kept = { left: await store('left'), right: await store('right') };
    return withRepeats(await findByValue(workspace, plan, kept));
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

/** Such a key costs so little to read again that `findByKey` is the faster way. */
const isOneInteger = ({ key }: Plan): boolean => key.length === 1 && key[0]?.form.kind === 'integer';

/** `findByKey`, or undefined if a key may repeat among a side's `rows`: those that the cut touched, and its equal ones. */
async function findIfUnique(
  workspace: Workspace,
  plan: Plan,
  tables: Both<Table>,
  cut: Cut,
  rows: Both<Sql>,
  { allColumns, isUnique, probed }: Approach & { probed: Probe | undefined },
): Promise<Found | undefined> {
  const { engine } = workspace;
  const find = (keysRise = false): Promise<Found> =>
    findByKey(workspace, plan, tables, cut, { allColumns, keysRise, probed });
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
  const others = rowsIn(unjoined) > 0 ? partReader(plan, tables)('right', unjoined, plan.key) : undefined;
  const gained = tables.right.rows - tables.left.rows;
  return (await pairedOnce(engine, plan, found.table, others, gained)) ? found : undefined;
}
