import type { Sql } from '#engine';
import type { Counter, DataType, Field, FieldStorage, GuessedField, Problem, TablePin } from '#model';
import type { ByteRange } from '#storage';

/** One state of a table, ready to be queried on the engine that opened it. */
export interface Table {
  pin: TablePin;
  /** The rows are still on their server, so `relation` throws. An engine that `holds` the table reads it; for others, see `withRows`. */
  inPlace?: true;
  columns: Column[];
  /** In the byte order of their paths. */
  files: DataFile[];
  rows: number;
  bytes: number;
  /** Of Parquet files. */
  rowGroups?: number;
  /** How Parquet files store the columns. A path comes once for each way in which some file stores it. */
  storage?: FieldStorage[];
  /** What the reader could not do exactly. A table with `precision_lost` is never identical to another. */
  warnings: Problem[];
  /**
   * The rows, as a parenthesised query. DuckDB folds the case of names, so it sees none of the user's: column n is
   * `cn`, a struct's field n is `fn`, and each has exactly the `engineType` of its type.
   */
  relation(options?: RelationOptions): Sql;
  /** Bounds on a column's values in one file, where its footer gives them and it holds no NULL. */
  integerRange?(file: DataFile, column: number): Promise<IntegerRange | undefined>;
  /** The same for text. */
  textRange?(file: DataFile, column: number): Promise<TextRange | undefined>;
  /** How a file stores the columns. Set where `relation` takes `spans`, `address` and `at`. */
  chunksOf?: (file: DataFile) => Promise<FileChunks | undefined>;
  /** Set where a condition leaves out rows, which `files` still count. */
  filter?: Filter;
  /** Set where only the format's own reader gives an engine these rows, in place of the source's `reader`. */
  reader?: { format: string; location: string; options: Record<string, string> };
  /** For an engine that reads the Parquet files itself. */
  asStored?(): StoredTable;
  /** Set where the types are inferred: the same rows, typed to suit these columns of another table. */
  typedAgainst?(others: Column[]): Table;
  /** Set where the columns have no names: the same rows under those of another table, if it has as many. */
  namedAfter?(others: Column[]): Table | undefined;
  /** Set where a type may be a writer's guess: the same rows, with each column under one of the types that it allows. */
  withTypes?(types: DataType[]): Table;
}

/** `chunksOf` is the whole table's. */
export interface Filter extends Pick<Table, 'chunksOf'> {
  /** The indexes of the columns that the condition reads. */
  columns: number[];
  /** Set with `chunksOf`: in each file that has a row left, the rows from the first such to the last. */
  kept?: Span[];
}

export interface StoredTable {
  /** Each column under the names by which the groups' `fields` know it and its own fields. */
  columns: Field[];
  /** The files that have rows, by their schema. `schemaElements` tells how each field is written. */
  groups: { fields: Field[]; files: (DataFile & { bySpark: boolean; counter?: Counter })[] }[];
  /** Whether a deletion vector removes rows of any file. */
  hasDeletions: boolean;
  /** Whether some values are neither in the files nor in their partitions' plain text, as a nested field's default is. */
  hasComputedValues: boolean;
}

export interface RelationOptions {
  /** Only these of the table's files. */
  files?: DataFile[];
  /** Adds the BIGINT column `position`, which counts rows from 0 through the files. */
  position?: boolean;
  /** Any numbering will do. Otherwise a table whose rows have no order refuses `position`. */
  anyOrder?: boolean;
  /** Besides `files`, these rows of other files. */
  spans?: Span[];
  /** Adds the BIGINT column `address`, which tells a row from the table's others and is below 2^60. */
  address?: boolean;
  /** Only the rows with these addresses. */
  at?: bigint[];
  /** The indexes of the only columns that will be read. The others may be NULL, and a remote file may be fetched in part. */
  only?: number[];
}

/** Some consecutive rows of a file, counted as they are stored. */
export interface Span {
  file: DataFile;
  first: number;
  rows: number;
}

export interface FileChunks {
  /** Fetches the file if it is remote, and gives its path. */
  fetch(): Promise<string>;
  rowGroups: RowGroup[];
}

export interface RowGroup {
  rows: number;
  /** By the index of the table's column. */
  chunks: Chunk[];
}

/** Two chunks with the same `reading` and the same bytes hold the same values. */
export interface Chunk {
  reading: string;
  ranges: ByteRange[];
}

export interface IntegerRange {
  min: bigint;
  max: bigint;
}

/** Each character stands for a byte of UTF-8, so that `<` compares them in Parquet's order. */
export type TextRange = Record<'min' | 'max', string>;

export interface Column extends GuessedField {
  /** The same for a column under any of its names. Set for Iceberg, and under Delta's column mapping. */
  id?: string;
  /** Set with `id`: the type, with each struct field under a name that a rename leaves alone. */
  idType?: DataType;
  /** For a Delta partition column whose instants have no offset: their zone, or null where UTC is only assumed. */
  writerZone?: string | null;
  /** No type is declared, as for a Hive partition folder or a CSV column, so the other side of a diff may give one. */
  untyped?: boolean;
  /** Where types are inferred: whether the column has no value, and what else its source has noted of the values. */
  survey?: { empty: boolean };
}

export interface DataFile {
  /** Two files with the same identity give the same rows. Unique within a table. */
  identity?: string;
  /** As the table names it. */
  path: string;
  /** Where the bytes are. */
  location: string;
  bytes: number;
  /** Without those that a deletion vector removes. */
  rows: number;
  /** The columns that are constant in this file and not stored in it, as text, by name. */
  partition?: ReadonlyMap<string, string | null>;
  /** What the engine reads: `location`, or a scratch copy of it with a simpler footer. */
  source?: string;
}
