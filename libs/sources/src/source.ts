import type { Engine } from '#engine';
import type { DiffOptions, PinnedFile, TablePin, VersionName } from '#model';
import type { RangeReader } from './database/ranges.js';
import type { Table } from './table.js';
import type { Versions } from './versions.js';

/** A table format. Code outside its folder asks what it can do, and never which one it is. */
export interface Source<Pin extends TablePin = TablePin> {
  /** Stored in pins and shown in reports, so it never changes. */
  format: string;
  /** For messages, as in "a Delta table". */
  noun: string;
  /** What a snapshot needs by default: the `pin` alone, where the table keeps its past, or a `copy` of its files. */
  keeps: 'pin' | 'copy';
  /**
   * Where a column's type comes from. It is `declared` for the table, or `written` in each file by a writer that guesses
   * it for a column of NULLs, or `inferred` from the values, so that it moves as they grow.
   */
  types: 'declared' | 'written' | 'inferred';
  /**
   * Where the rows are. Any engine reads `columnar` files in place, under types that no other table changes. `text` files
   * are parsed first. From a `database`, `files` writes an extract, which costs a scan and has a new stamp each time.
   */
  rowsIn: 'columnar' | 'text' | 'database';
  /** A reader sees all of a write or none of it, so there is no need to wait for the table to settle. */
  writesAtomically: boolean;

  /** Undefined where the reference is not in this format's own syntax. A bare path is left to `versions`, or is files. */
  pin?(engine: Engine, reference: string, options: PinOptions): Promise<Pin | undefined>;
  /** When the pin lists its `files`, nothing else is read. */
  open(engine: Engine, pin: Pin): Promise<Table>;
  /**
   * Set for a server that runs queries: the table `inPlace`, or undefined where this server cannot tell it so. Unless it
   * is `counted`, nothing need be scanned: `rows` may be 0, and a type that hangs on the values may be a guess.
   */
  describe?(engine: Engine, pin: Pin, counted: boolean): Promise<Table | undefined>;
  /** Set for a server that can sum up ranges of keys. It reads one snapshot, and gives undefined where this table will not do. */
  withRanges?<T>(
    engine: Engine,
    pin: Pin,
    options: Pick<DiffOptions, 'timeLimit'>,
    work: (reader: RangeReader) => Promise<T>,
  ): Promise<T | undefined>;
  /** The objects of a pin that lists no `files`. With copies of them as its `files`, it opens without the table. */
  files?(engine: Engine, pin: Pin): Promise<PinnedFile[]>;
  /** Whether an equal pin stands for the same rows. Absent where it always does. */
  tellsRows?(pin: Pin): boolean;
  /** Set where NULL is spelt as text: the pin with these markers too, or the pin itself if it has them all. */
  withNullMarkers?(pin: Pin, markers: string[]): Pin;
  /** Set where an engine has a reader of its own for the format: its name there, and its options for this pin, if it can read that. */
  reader?(pin: Pin): { format: string; options: Record<string, string> } | undefined;
  versions?: Versions<Pin>;
  server?: Server;
  databases?: Databases;
}

export interface PinOptions {
  /** Where a relative path starts. The default is the working folder. */
  baseFolder?: string;
  /** Wins over a version in the reference. */
  version?: VersionName;
  /** Makes the pin tell its rows, even at the cost of a scan. */
  stamped?: boolean;
}

/** A source whose references are URLs that may hold credentials. Its pins hold none. */
export interface Server {
  owns(reference: string): boolean;
  /** Lets this engine open pins of the reference's server. */
  useCredentials(engine: Engine, reference: string): void;
}

/** A source that holds several tables under one reference. */
export interface Databases {
  /** Needs no engine, as opening one takes longer than the rest of a small diff. */
  isAt(reference: string): boolean | Promise<boolean>;
  /** The database that a reference lies in, and what follows its `#`. */
  split(reference: string, baseFolder: string): Promise<{ database: string; tableName?: string } | undefined>;
  /** Every user table and view. */
  tables(engine: Engine, reference: string): Promise<ListedTable[]>;
}

export interface ListedTable {
  /** `schema.table`, without the default schema. */
  name: string;
  /** With any password that was given. Show it through `withoutCredentials`. */
  reference: string;
  /** The primary key. */
  key?: string[];
}
