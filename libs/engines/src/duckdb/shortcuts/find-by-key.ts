import { sql, type Sql } from '#engine';
import type { Plan, PlannedColumn } from '#model';
import { addressOf, both, differences, valueOf, type Both, type Found } from '#query';
import { rangeOver, type IntegerRange, type Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import type { Workspace } from '../workspace.js';
import { partReader, rowsIn, touched, type Cut, type Part } from './cut.js';
import { differingSets, inDifferingBuckets } from './hashes/checksums.js';
import { pairInStep } from './in-step.js';
import { narrowedTo, onlyColumns } from './narrowed.js';
import { probeLoose, SCATTERED, type Probe } from './probe.js';

const MANY = 0.2;
const NO_PROBE: Probe = { differing: [], unequal: 0, tolerated: 0 };

interface Pairs {
  /** With the columns that `table` holds. */
  narrow: Plan;
  table: Sql;
  tolerated: number;
}

/**
 * Right where keys are unique on both sides; the left side's must be known to be. The join carries only the columns
 * that were seen to differ. Checksums then prove the others equal, or name those that it must carry too.
 * With `keysRise`, all rows are in step and their addresses are in the order of their keys, so no key is carried.
 */
export async function findByKey(
  workspace: Workspace,
  plan: Plan,
  tables: Both<Table>,
  cut: Cut,
  { allColumns, keysRise, probed }: { allColumns: boolean; keysRise: boolean; probed?: Probe },
): Promise<Found> {
  const { engine } = workspace;
  const rowsOf = partReader(plan, tables);
  const sizes = both((side) => rowsIn(cut.loose[side]));
  const loose = both((side) => rowsOf(side, cut.loose[side]));
  const mayPair = sizes.left > 0 && sizes.right > 0;
  const count = Math.max(sizes.left, sizes.right);
  const probe = probed ?? (mayPair ? await probeLoose(engine, plan, tables, cut, true) : NO_PROBE);
  const isSparse = mayPair && probe.unequal <= SCATTERED;
  const range = isSparse ? await keyRangeOf(plan, tables.left, cut.loose.left) : undefined;
  const on = plan.key.map(valueOf);
  const inStep = await pairInStep(engine, plan, tables, cut);

  async function pairBy(columns: PlannedColumn[]): Promise<Pairs> {
    const narrow = onlyColumns(plan, [...(keysRise ? [] : plan.key), ...cut.differing, ...columns]);
    const rows = isSparse ? await inDifferingBuckets(workspace, narrow, loose, { count, range }) : loose;
    const joined = sizes.left + sizes.right > 0 || inStep.pairings.length === 0 ? [{ ...rows, on }] : [];
    const pairs = differences(DUCKDB, narrow, [...joined, ...inStep.pairings], true);
    return { narrow, ...(await storePairs(workspace, pairs, probe.tolerated > MANY)) };
  }

  const first = await pairBy(probe.differing);
  const missed = mayPair ? await missedColumns(workspace, plan, loose, first) : [];
  const { narrow, table, tolerated } = missed.length > 0 ? await pairBy([...probe.differing, ...missed]) : first;

  const found = { table, tolerated: tolerated + inStep.tolerated, repeatedKeys: { left: 0, right: 0 } };
  return completed(
    workspace,
    plan,
    tables,
    both((side) => rowsOf(side, touched(cut, side))),
    found,
    { narrow, allColumns },
  );
}

/** `found`, whose table has only the columns of `narrow`, with the others or a way to them. Its rows are among `rows`. */
export async function completed(
  workspace: Workspace,
  plan: Plan,
  tables: Both<Table>,
  rows: Both<Sql>,
  found: Found,
  { narrow, allColumns }: { narrow: Plan; allColumns: boolean },
): Promise<Found> {
  const { table } = found;
  const on = plan.key.map(valueOf);
  // Samples are in the order of what they show, which with a masked key is every other column.
  if (!allColumns && !plan.key.some(({ masked }) => masked))
    return { ...found, narrowed: narrowedTo(workspace, plan, narrow, tables, rows, table) };
  const whole = both((side) => sql`(from ${rows[side]} semi join ${table} on address = ${addressOf(side)})`);
  return { ...found, table: await workspace.store('differences', differences(DUCKDB, plan, [{ ...whole, on }])) };
}

/** The columns that the join did not carry, and in which a pair differs. */
async function missedColumns(
  { engine }: Workspace,
  plan: Plan,
  rows: Both<Sql>,
  { narrow, table }: Pairs,
): Promise<PlannedColumn[]> {
  const others = plan.values.filter((column) => !narrow.values.includes(column));
  if (others.length === 0) return [];
  const unpaired = sql`(from ${table} where left_address is null or right_address is null)`;
  const paired = both((side) => sql`(from ${rows[side]} anti join ${unpaired} on address = ${addressOf(side)})`);
  // One checksum of them all costs a third less than one of each, and is enough where the changes have been found.
  if (narrow.values.length > 0 && (await differingSets(engine, plan, paired, [others])).length === 0) return [];
  const singles = others.map((column) => [column]);
  return (await differingSets(engine, plan, paired, singles)).flat();
}

/** Roughly the bounds of a key that is one integer. They only size the buckets. */
async function keyRangeOf({ key }: Plan, table: Table, { files, spans }: Part): Promise<IntegerRange | undefined> {
  const [column] = key;
  if (key.length > 1 || column?.form.kind !== 'integer' || column.retyped) return undefined;
  const ranges = [];
  for (const file of new Set([...files, ...spans.map((span) => span.file)]))
    ranges.push(await table.integerRange?.(file, column.left.index));
  return rangeOver(ranges);
}

/** With `fold`, the pairs that only a tolerance makes equal are counted and not kept. */
async function storePairs(workspace: Workspace, pairs: Sql, fold: boolean): Promise<Omit<Pairs, 'narrow'>> {
  if (!fold) return { table: await workspace.storeUnordered('differences', pairs), tolerated: 0 };
  const folded = await workspace.store(
    'differences',
    sql`select count(*) as pairs, first(columns(*)),
          case when outcome <> 'withinTolerance' then coalesce(left_address, -1 - right_address) end as kept
        from (${pairs}) group by kept`,
  );
  const [dropped] = await workspace.engine.rows<{ pairs: string }>(sql`select pairs from ${folded} where kept is null`);
  return {
    table: sql`(select * exclude (pairs, kept) from ${folded} where kept is not null)`,
    tolerated: Number(dropped?.pairs ?? 0),
  };
}
