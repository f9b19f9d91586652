import type { RunRecord, UnsavedNode } from '#history';
import type { Question, TableDiff } from '#model';
import type { Baseline } from '../steps/baseline.js';
import type { Habits, NodePast } from './past.js';

export interface ComparedRun {
  run: RunRecord;
  baseline: Baseline;
  nodes: { record: UnsavedNode; table: TableDiff | null }[];
  /** A run of the past, whose tables need not have the columns that the config names today. */
  predatesConfig?: boolean;
}

/** By node: what a verdict wants to have replayed first. */
export interface Questions {
  questions: ReadonlyMap<string, Question>;
}

/** A node with what it was compared with. */
export interface CheckedNode {
  record: UnsavedNode;
  before: UnsavedNode | null;
  table: TableDiff | null;
  past?: NodePast;
  habits?: Habits;
  /** It is the node as it stands today, so the config must fit it. */
  isCurrent?: boolean;
}
