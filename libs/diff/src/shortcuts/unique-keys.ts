import { setImmediate as pause } from 'node:timers/promises';
import { join, sql, type Engine, type Sql } from '#engine';
import type { Plan } from '#model';
import type { Table } from '#tables';
import { sideValueOf } from '../table/differences.js';
import { all, same } from '../table/expressions.js';
import { comparedRows, valueOf } from '../table/rows.js';
import { headOf } from './cut.js';
import { HashSlices, slotOf } from './hash-slices.js';
import { hashOf } from './row-hash.js';

const GLANCE_ROWS = 2000;

/** True only if no two of these `comparedRows` have the same key. It reads the key alone. */
export async function hasUniqueKeys(engine: Engine, plan: Plan, rows: Sql): Promise<boolean> {
  const rises = await beginKeysRise(engine, plan, rows);
  return (await rises()) || (await hashesDiffer(engine, plan, rows));
}

/** Keys that rise in any order of reading are unique. The scan takes one core, and this gives the wait for its answer. */
export async function beginKeysRise(engine: Engine, plan: Plan, rows: Sql): Promise<() => Promise<boolean>> {
  const falls = await engine.begin(firstFall(plan, rows));
  return async () => (await falls()).currentRowCount === 0;
}

/** Whether the left table is one file whose first keys rise. */
export async function startsToRise(engine: Engine, plan: Plan, table: Table): Promise<boolean> {
  if (table.files.length !== 1) return false;
  const head = table.relation(headOf({ files: table.files, spans: [] }, GLANCE_ROWS));
  return (await engine.rows(firstFall(plan, comparedRows(plan, 'left', head)))).length === 0;
}

function firstFall({ key }: Plan, rows: Sql): Sql {
  const whole =
    key.length === 1
      ? valueOf(key[0]!)
      : sql`create_sort_key(${join(key.map((column) => sql`${valueOf(column)}, 'asc nulls last'`))})`;
  return sql`
    select 1 from (select whole, lag(whole) over () as previous from (select ${whole} as whole from ${rows}))
    where whole is null or previous >= whole limit 1`;
}

/**
 * Whether the right side's keys are unique too, from the `differences` against a left side whose keys are. A second
 * copy of a key was either paired with the left row again, which upsets the counts, or is among the added rows: twice,
 * or with a key of the `unjoined` rows, which both sides have.
 */
export async function pairedOnce(
  engine: Engine,
  { key }: Plan,
  table: Sql,
  unjoined: Sql | undefined,
  gainedRows: number,
): Promise<boolean> {
  const keys = join(key.map((column) => sideValueOf(column, 'right')));
  const result = await engine.read(sql`
    select count_if(in_left is null), count_if(in_right is null), count(distinct row(${keys})) filter (in_left is null)
    from ${table} where in_left is null or in_right is null`);
  const [added = 0, removed = 0, distinct] = result.getRows()[0]!.map(Number);
  if (added - removed !== gainedRows || distinct !== added) return false;
  if (unjoined === undefined) return true;
  const sameKey = all(key.map((column) => same(valueOf(column), sideValueOf(column, 'right'))));
  const copies = sql`select 1 from ${unjoined} semi join (from ${table} where in_left is null) on ${sameKey} limit 1`;
  return added === 0 || (await engine.rows(copies)).length === 0;
}

/** True only if the keys of these `comparedRows` are unique, in whatever order they lie. */
export async function hashesDiffer(engine: Engine, { key }: Plan, rows: Sql): Promise<boolean> {
  const hashes = new HashSlices(engine.scratchFolder, 2);
  try {
    for await (const [words] of engine.words(sql`select ${hashOf(key)} from ${rows}`)) hashes.add(words!);
    for (const { entries, table } of hashes.slices()) {
      if (hasRepeat(entries, table)) return false;
      await pause();
    }
    return true;
  } finally {
    hashes.close();
  }
}

function hasRepeat(entries: Int32Array, table: Int32Array): boolean {
  for (let at = 0; at < entries.length; at += 2) {
    const slot = slotOf(entries, table, at);
    if (table[slot]! >= 0) return true;
    table[slot] = at;
  }
  return false;
}
