import { join, sql, type Engine, type Sql } from '#engine';
import { partsOf, type DataType } from '#model';
import { asWritten, columnAt, type LoneFile } from '#sources';

/** For each row in order, 64 bits of these columns as two halves. Unlike a diff's hashes, they tell -0 from 0. */
export async function rowHashes(engine: Engine, file: LoneFile, columns: readonly number[]): Promise<Uint32Array> {
  const hashes = new Uint32Array(2 * file.rows);
  const query = sql`select address::ubigint, ${exactHash(file, columns)} from ${file.relation()}`;
  let count = 0;
  for await (const [addresses, batch] of engine.words(query)) {
    for (let at = 0; at < batch!.length; at += 2, count++) {
      hashes[2 * addresses![at]!] = batch![at]!;
      hashes[2 * addresses![at]! + 1] = batch![at + 1]!;
    }
  }
  if (count !== file.rows) throw new Error(`A file of ${file.rows} rows gave ${count}.`);
  return hashes;
}

export function exactHash({ fields }: LoneFile, columns: readonly number[]): Sql {
  const values = columns.flatMap((index) => hashable(columnAt(index), fields[index]!.type));
  return sql`hash(hash(1, ${join(values)}))`;
}

/** It mends DuckDB's `hash` in the ways of the diff's `row-hash.ts`, and adds what SQL's equality overlooks. */
function hashable(value: Sql, type: DataType): Sql[] {
  if (type.kind === 'float') return [value, sql`signbit(${value})`];
  if (type.kind === 'text') return [value, sql`'1234' || ${value}`];
  if (type.kind === 'decimal' ? type.precision <= 18 : NARROW.includes(type.kind)) return [asWritten(value, type)];
  const bytes = type.kind === 'binary' ? value : sql`create_sort_key(${value}, 'asc nulls last')`;
  // A sort key is the same for -0 and 0, and for a month and 30 days.
  const spelt = holds(type, ['float', 'interval']) ? hashable(sql`${value}::varchar`, { kind: 'text' }) : [];
  return [bytes, sql`'1234'::blob || ${bytes}`, ...spelt];
}

const NARROW: DataType['kind'][] = ['null', 'boolean', 'integer', 'date', 'time', 'timestamp'];

export function holds(type: DataType, kinds: readonly DataType['kind'][]): boolean {
  return kinds.includes(type.kind) || partsOf(type).some((part) => holds(part.type, kinds));
}
