import type { Problem } from './error.js';
import type { Cell, Row } from './table-diff.js';
import type { VersionName } from './table-pin.js';

/** When each field of the rows that match a filter last changed. */
export interface BlameReport {
  reportVersion: 1;
  table: string;
  /** Null unless the table has versions. */
  version: VersionName | null;
  key: string[];
  /** How many rows match. */
  matched: number;
  /** The limit left some of them out. */
  truncated: boolean;
  rows: BlamedRow[];
  /** Where nothing matches: the last deletion of the key, if a short search found one. */
  deleted: BlamePoint | null;
  /** Distinct data files. */
  filesRead: number;
  warnings: Problem[];
}

export interface BlamedRow {
  key: Row;
  /** How many rows have the key. Unless it is 1, there are no fields. */
  copies: number;
  fields: BlamedField[];
}

export type BlamedField = { column: string; after: Cell; at: BlamePoint } & (
  | { change: 'updated'; before: Cell }
  | { change: 'inserted' | 'columnAdded' }
  /** The field has had its value since `at`, and what came earlier cannot be told. */
  | { change: 'atOrBefore'; reason: Problem }
);

/** With neither a version nor a run, it is the table as it is now, which no run has recorded. */
export interface BlamePoint {
  version: VersionName | null;
  /** The first run that saw it. */
  run: { pipeline: string; id: string } | null;
  /** Of the commit, or else of the run's start. */
  timestamp: string | null;
  operation: string | null;
}
