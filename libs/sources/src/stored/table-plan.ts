import type { SchemaElement } from 'hyparquet';
import type { Sql } from '#engine';
import type { Counter, DataType, Field, NamedRange, LegacyCalendar, TablePin } from '#model';
import type { LocalCopy } from '#storage';
import type { Int96Reading } from './decode.js';
import type { PartialCopy } from './partial-copy.js';
import type { Column, IntegerRange } from '../table.js';

/** A data file with all that is needed to read it. Its `rows` are those that are left after deletions. */
export interface TableFile extends StoredFile {
  partition: ReadonlyMap<string, string | null>;
  /** Set when rows are deleted: the file's `vector` in the table of deleted rows. */
  vector?: number;
  identity?: string;
  counter?: Counter;
}

export interface TablePlan {
  pin: TablePin;
  columns: Column[];
  /** Each column under the names by which the files' layouts know it and its fields. */
  stored: Field[];
  files: TableFile[];
  /** The fields that hold only NULL in every file of a layout, under another type than the table's. They are not read. */
  unread?: ReadonlyMap<Layout, ReadonlySet<string>>;
  /** A table of (`vector`, `row_index`). */
  deletedRows?: Sql;
  /** By its name in `stored`, the value of a column or a struct's field in the files that lack it. Otherwise it is NULL. */
  defaults?: ReadonlyMap<string, Sql>;
  /** Set where a partition's text is not spelt as `fromText` reads it. */
  partitionValue?: (text: string | null, type: DataType) => Sql;
}

/** A Parquet file whose footer has been checked. */
export interface StoredFile {
  path: string;
  location: string;
  /** The path that DuckDB reads: that of `copy`, or of a plain copy. */
  source: string;
  copy?: LocalCopy;
  /** Set with the `copy` of a remote file, for a reader of few of its columns. */
  partialCopy?: PartialCopy;
  bytes: number;
  rows: number;
  rowGroups: number;
  /** Spark wrote it, so its INT96 timestamps are whole microseconds. */
  bySpark: boolean;
  writerZone?: string;
  /** Arrow's own schema, in base64. Kept only where it may name a time zone. */
  arrowSchema?: string;
  storageNote?: string;
  /** The columns that hold only NULL, by their statistics. */
  blank: string[];
  namedRange?: NamedRange;
  /** By the place of a top-level field. Absent for a file with many fields. */
  ranges?: (IntegerRange | undefined)[];
  layout: Layout;
}

/** One object for all files with the same schema, which one `read_parquet` may therefore read together. */
export interface Layout {
  schema: SchemaElement[];
  fields: Field[];
  int96: Int96Reading;
  calendar?: LegacyCalendar;
}
