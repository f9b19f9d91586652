import type { Sql } from '#engine';
import type { Cell, Counts, Plan, PlannedColumn, Row, Samples, Side, Total, Work } from '#model';
import type { DataFile, RelationOptions, Table } from '#sources';
import type { Dialect } from './dialect.js';
import type { Both } from './rows.js';

/** An engine for the length of one piece of work. What it stores is dropped at the end. */
export interface Connection {
  dialect: Dialect;
  /** A table that is `inPlace`, with its types and its count as this connection's queries see them. */
  describe?(table: Table): Promise<Table>;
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
  /** Set where it pays to know this before the rows of a keyed plan are joined. */
  keyFacts?(plan: Plan, tables: Both<OpenTable>): Promise<KeyFacts>;
  shortcuts?: Shortcuts;
  exporter?: Exporter;
}

export interface OpenTable extends Table {
  /** Every engine takes `files` and `position`. Given the indexes of the `columns` that are wanted, it may leave out others. */
  relation: (options?: RelationOptions & { columns?: number[] }) => Sql;
  /** Set where `relation` refuses no column. */
  readsEveryColumn?: true;
}

/** What is sure of the key on both sides. */
export interface KeyFacts {
  isUnique: boolean;
  neverNull: boolean;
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

export interface Handling {
  /** Is shown every differing row, with all its columns, where the engine can export rows. */
  inspect?: Inspector;
  /** Is shown the differences on every engine, and costs no shortcut. It is not called where no row had to be read. */
  observe?: (differences: Differences, parts: Parts) => Promise<void>;
  /** Set where nobody reads the report, which then has neither samples nor explanations. */
  countsOnly?: boolean;
  /** `none` runs the reference query on the whole tables, and `all` takes each shortcut however few the rows. */
  shortcuts?: 'none' | 'all';
  /** Columns in which no two rows of a side agree, in that side's own names and types. */
  uniqueKeys?: Partial<Both<string[]>>;
  /** Set where the tables hold only the rows of keys that differ: these columns of all a side's rows, as its `relation`. */
  allRows?: (side: Side, columns: PlannedColumn[]) => Promise<Sql>;
}

/** What a diff read of two tables, and what it found there. */
export interface Search {
  sources: Both<RowSource>;
  found?: Found;
  work?: Work;
}

/** Rows in the shape of `Table.relation`: a whole table or any part of one. */
export interface RowSource {
  relation: Sql;
  /** `relation` for a reader of only the columns with these indexes, which may spare fetching the others. */
  only?: (columns: number[]) => Sql;
  /** With any rows left out of `relation` because the other side has the very same. */
  rows: number;
  /** Set when `relation` holds only some of the table's files. */
  files?: FileSplit;
}

export type FileSplit = Record<'read' | 'unread', DataFile[]>;

export interface Found {
  /** A table of `differences`. */
  table: Sql;
  /** The pairs that only a tolerance made equal, and that `table` leaves out. */
  tolerated: number;
  repeatedKeys: Both<number>;
  multiplicityChanged?: number;
  narrowed?: Narrowed;
  /** There were so few rows, or so many with unequal hashes, that all were compared by value. */
  withoutHashes?: true;
}

/** How to do without the columns that a table of `differences` lacks. They are equal in every pair. */
export interface Narrowed {
  /** With the columns that it holds. */
  plan: Plan;
  samples(counts: Counts): Promise<Samples>;
  /** Those of `columns` that the table holds, or that may have one value throughout one of these sets of its rows. */
  mayBeShared(sets: { relation: Sql; side: Side }[], columns: PlannedColumn[]): Promise<PlannedColumn[]>;
  /** Some of the table's rows with these columns too, as `side` has them. */
  widen: (relation: Sql, side: Side, columns: PlannedColumn[]) => Sql;
  /** The same. It first looks where the rows lie, and of rows in one file reads only that stretch. */
  widenNearby: (relation: Sql, side: Side, columns: PlannedColumn[]) => Promise<Sql>;
}

/** A table of `differences`, while it exists. */
export interface Differences {
  connection: Connection;
  plan: Plan;
  table: Sql;
  counts: Counts;
  /** Some rows of `table`, which a shortcut may have left columns out of, with these as `side` has them. */
  widen: Narrowed['widen'];
  widenNearby?: Narrowed['widenNearby'];
}

/** The rows of `Differences` by what became of them. With no key, an edit of one column counts as a change. */
export interface Parts extends Record<'added' | 'removed' | 'changed', { relation: Sql; rows: number }> {
  changedByColumn: Record<string, number>;
}

/** With all the plan's columns in `table`, on an engine that can give them out. */
export type Exportable = Differences & { exporter: Exporter };

export type Inspector = (differences: Exportable) => Promise<void>;
