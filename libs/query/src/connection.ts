import { join, name, only, sql, zip, type Sql } from '#engine';
import { DriftlineError, type Cell, type Plan, type Row, type Side, type Total } from '#model';
import type { DataFile, RelationOptions, Table } from '#sources';
import type { Dialect } from './dialect.js';
import type { Differences } from './differences.js';
import type { Handling, Search } from './reference.js';
import type { Both } from './rows.js';

/** An engine for the length of one piece of work. What it stores is dropped at the end. */
export interface Connection {
  dialect: Dialect;
  /** The table with a `relation` in this dialect. That throws a `DriftlineError` for what the engine cannot read exactly. */
  open(table: Table): OpenTable;
  /** An open table's rows for which a user's condition is true: `rows` counts them, and `position` numbers them anew. */
  filter(table: OpenTable, where: string, options: FilterOptions): Promise<OpenTable>;
  /** A user's aggregate of an open table or, given its rows with a column `segment`, of each segment in order. */
  aggregate(table: OpenTable, aggregate: Aggregate, segmented?: OpenTable['relation']): Promise<Total[]>;
  /** Stores a query's rows, and gives the name of their table. */
  store(hint: string, query: Sql): Promise<Sql>;
  /** A table of the whole numbers (`place`, `partner`). */
  storePairs(pages: AsyncIterable<[string, string][]>): Promise<Sql>;
  /** A query's rows for `cellOf`. A count may be a string. */
  values(query: Sql): Promise<Row[]>;
  /** The rows of a query of numbers, text and lists of them, as JSON. Its columns have different names. */
  tuples(query: Sql): Promise<Cell[][]>;
  /** Refuses a plan that the engine cannot follow exactly. */
  vet?(plan: Plan): void;
  shortcuts?: Shortcuts;
  exporter?: Exporter;
}

export interface OpenTable extends Table {
  /** Every engine takes `files` and `position`. Given the indexes of the `columns` that are wanted, it may leave out others. */
  relation: (options?: RelationOptions & { columns?: number[] }) => Sql;
}

export interface FilterOptions {
  /** The columns that may not be read. */
  mask?: string[];
  /** The column that a name in the expression means. */
  resolve?: (name: string) => string;
}

export interface Aggregate {
  /** A user's text, which can read nothing but the table's unmasked columns. */
  sql: string;
  /** The setting that errors name. */
  setting: string;
  mask?: string[];
}

/** Ways to the reference query's answers from fewer rows. */
export interface Shortcuts {
  /** `found` is absent where no row has to be read, since all are equal. */
  search(plan: Plan, tables: Both<Table>, handling: Handling): Promise<Search>;
  /** True only if no two rows of one side's table, or of its `files`, have the same key. */
  hasUniqueKeys(plan: Plan, side: Side, table: Table, files?: DataFile[]): Promise<boolean>;
  /** About the first rows of a table that has `chunksOf`, read without the others. */
  head(table: Table, rows: number): Sql;
}

/** Takes rows out of the engine in bulk. */
export interface Exporter {
  /** `values`, a few thousand rows at a time. */
  stream(query: Sql): AsyncIterable<Row[]>;
  /** One side's rows that differ, as a Parquet file of the compared columns under that side's names and types. */
  writeSide(differences: Differences, side: Side, path: string): Promise<void>;
}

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
  try {
    table.relation({ columns: [column] });
    return true;
  } catch (error) {
    if (error instanceof DriftlineError) return false;
    throw error;
  }
}
