import type { DeltaFile } from './formats/delta/log/index.js';
import type { DataType, Problem } from '#model';
import type { Column, Table } from './table.js';

/** One state of a table, of which no data file has been touched yet. */
export interface TableState {
  uri: string;
  columns: StateColumn[];
  /** A table with these of the state's files and no others. */
  open(files: StateFile[]): Promise<Table>;
}

/** A state with no log is one such file, which stands for all of it. */
export type StateFile = DeltaFile;

export interface StateColumn extends Column {
  /** In a Delta table: the type with each field under its physical name, which a rename keeps. */
  physicalType?: DataType;
  isPartition?: boolean;
}

/** What led to a state from the one before it. */
export type Transition =
  | { kind: 'created' }
  | { kind: 'changed'; before: TableState; added: StateFile[]; removed: StateFile[]; dataChange: boolean }
  | { kind: 'unknown'; reason: Problem };
