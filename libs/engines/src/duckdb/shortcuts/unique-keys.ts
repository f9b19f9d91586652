import { setImmediate as pause } from 'node:timers/promises';
import { join, only, sql, type Engine, type Sql } from '#engine';
import type { Plan, Side } from '#model';
import { all, comparedRows, same, sideValueOf, valueOf } from '#query';
import type { DataFile, Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import { HashSlices, slotOf } from './hashes/hash-slices.js';
import { hashOf } from './hashes/row-hash.js';
import { beginKeyOrder } from './key-order.js';

/** True only if no two rows of one side's table, or of its `files`, have the same key. It reads the key alone. */
export async function hasUniqueKeys(
  engine: Engine,
  plan: Plan,
  side: Side,
  table: Table,
  files?: DataFile[],
): Promise<boolean> {
  const byFile = table.chunksOf !== undefined && (files ?? table.files).length > 1;
  const relation = table.relation({ files, address: byFile });
  const rows = comparedRows(DUCKDB, { ...plan, mode: 'keyed' }, side, relation, byFile ? [sql`address`] : []);
  const order = await beginKeyOrder(engine, plan, rows, byFile);
  return (await order()) !== 'unknown' || (await hashesDiffer(engine, plan, rows));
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
  const [added = 0, removed = 0, distinct] = only(result.getRows()).map(Number);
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
    for await (const columns of engine.words(sql`select ${hashOf(key)} from ${rows}`)) hashes.add(columns);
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
