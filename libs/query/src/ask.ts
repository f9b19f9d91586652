import { join, name, only, sql, zip, type Sql } from '#engine';
import { DriftlineError, type Cell } from '#model';
import type { Connection, OpenTable } from './connection.js';

/** Each item with the value of its aggregate, from one query. `rows` follows `from`. */
export async function aggregateEach<T>(
  connection: Connection,
  items: T[],
  aggregateOf: (item: T) => Sql,
  rows: Sql,
): Promise<[T, Cell][]> {
  if (items.length === 0) return [];
  const aggregates = items.map((item, index) => sql`${aggregateOf(item)} as ${name(`result${index}`)}`);
  return zip(items, only(await connection.tuples(sql`select ${join(aggregates)} from ${rows}`)));
}

/** Named counts or sums, from one query. That of no rows is 0. */
export async function countEach<K extends string>(
  connection: Connection,
  counts: Record<K, Sql>,
  rows: Sql,
): Promise<Record<K, number>> {
  const found = await aggregateEach(connection, Object.entries<Sql>(counts), ([, count]) => count, rows);
  return Object.fromEntries(found.map(([[label], count]) => [label, Number(count)])) as Record<K, number>;
}

/** Whether the engine of an open table reads one of its columns. */
export function isReadable(table: OpenTable, column: number): boolean {
  if (table.readsEveryColumn) return true;
  try {
    table.relation({ columns: [column] });
    return true;
  } catch (error) {
    if (error instanceof DriftlineError) return false;
    throw error;
  }
}
