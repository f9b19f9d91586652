import type { Engine } from '#engine';
import type { DataType, Field, Operation, Page, Problem, TablePin, VersionName } from '#model';
import type { CatalogEntry } from './catalogs/catalog.js';
import type { VersionChoice } from './reference.js';
import type { Column, Table } from './table.js';

/**
 * What a table with a log can tell without reading rows. Its pins have a `tableId` and a `version`. An `entry` is what a
 * catalog says of the table at `uri`, and wins over what lies there. For a pin, `entryOf` gives it.
 */
export interface Versions<Pin extends TablePin = TablePin> {
  isAt(uri: string): Promise<boolean>;
  pin(engine: Engine, uri: string, choice: VersionChoice, entry?: CatalogEntry): Promise<Pin>;
  /** The commits that the log still holds, from the chosen version back. */
  list(
    engine: Engine,
    uri: string,
    choice: VersionChoice,
    page: PageRequest,
    entry?: CatalogEntry,
  ): Promise<Page<Operation>>;
  /** The commits from the earlier pin to the later. None where they are of two tables, or the table is gone. */
  operations(engine: Engine, left: Pin, right: Pin): Promise<Operation[]>;
  /** The commits up to the pinned version that changed the table's rows or columns, oldest first. */
  states(engine: Engine, pin: Pin): Promise<PinnedCommit<Pin>[]>;
  past(engine: Engine, pin: Pin): Promise<Past>;
  /** One summary for each choice, and the way from the earliest to the latest. */
  summarize(engine: Engine, uri: string, choices: VersionChoice[], entry?: CatalogEntry): Promise<LogSummaries>;
  /** The commits, newest first, each with the time by its writer's clock, which survives a copy. */
  writerTimes(uri: string): Promise<{ version: VersionName; timeMs(): Promise<number | undefined> }[]>;
}

export interface PageRequest {
  limit: number;
  cursor?: string;
}

/** A state of a table's rows and columns. */
export interface DataCommit {
  version: number;
  /** The last version that holds the same rows and columns, such as one that compacted them. */
  through: number;
  /** Later than that of the commit before. */
  timeMs: number;
  /** The log begins here, with a commit that changed nothing: the state is older than its time. */
  inherited: boolean;
}

export interface PinnedCommit<Pin extends TablePin = TablePin> extends DataCommit {
  /** Of `version`, and of `through`. */
  pins: [first: Pin, last: Pin];
}

/** The commits that lead from one version to another. */
export interface Passage {
  operations: Operation[];
  /** Whether one of them may have changed rows. */
  dataChanged: boolean;
  /** Whether the log still holds them all. */
  whole: boolean;
}

export interface LogSummaries {
  summaries: LogSummary[];
  passage: Passage;
}

/** A version as its log describes it. */
export interface LogSummary {
  pin: TablePin & { version: number };
  columns: (LoggedColumn & Pick<Column, 'id' | 'idType'>)[];
  rows: number;
  files: number;
  bytes: number;
  /** Sorted: where each file is, with its deleted rows and partition. This replays the log in full. */
  fileIdentities(): Promise<string[]>;
}

export interface LoggedColumn extends Field {
  /** The same column under the names by which the data files know it and its fields. */
  stored: Field;
  /** For a partition column: its key in a file's `partitionValues`, in lower case. */
  partitionKey?: string;
}

/** A version and the way to it. A column's `id` is its physical name in lower case, or its field id. */
export interface Past {
  state: TableState;
  files: StateFile[];
  /** Those of the table's latest version, which may be later than the pinned one. */
  latestColumns: StateColumn[];
  /** From the pinned version backwards. The last is `created` or `unknown`. A change of columns may have no version. */
  transitions(): AsyncGenerator<{ version: number | null; transition: Transition }>;
  operationOf(version: number): Promise<Operation | undefined>;
}

/** One state of a table, of which no data file has been touched yet. */
export interface TableState {
  uri: string;
  columns: StateColumn[];
  /** A table with these of the state's files and no others. */
  open(files: StateFile[]): Promise<Table>;
}

/** A data file as a log lists it. A state with no log is one such file, which stands for all of it. */
export interface StateFile {
  /** Decoded: from the table's folder, or absolute. */
  path: string;
  partitionValues: Record<string, string | null>;
  /** Says which rows are deleted, in a form that only the source reads. */
  vector: object | undefined;
  /** In bytes, where the log has it. */
  size?: number;
  /** As JSON, which may be damaged. Kept only where it was asked for. */
  statistics?: string;
}

export interface StateColumn extends Column {
  /** The type with each field under its physical name, which a rename keeps. */
  physicalType?: DataType;
  isPartition?: boolean;
}

/** What led to a state from the one before it. */
export type Transition =
  | { kind: 'created' }
  | { kind: 'changed'; before: TableState; added: StateFile[]; removed: StateFile[]; dataChange: boolean }
  | { kind: 'unknown'; reason: Problem };

/** Parameters such as predicates quote the table's values, which may be masked. */
export function withoutParameters(operations: Operation[]): Operation[] {
  return operations.map((full) => {
    const { parameters: _, ...operation } = full;
    return operation;
  });
}
