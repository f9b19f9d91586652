import type { Finding } from './finding.js';
import type { Profile } from './profile.js';
import type { RunNode } from './run.js';

/** A node as one run left it. */
export interface NodeState {
  node: RunNode;
  /** Null where the node has no table, or it could not be read. */
  profile: Profile | null;
  /** When its run started. */
  startedAt: string;
  /** Null until the run has its verdict, and in a history from before outcomes were kept. */
  outcome: NodeOutcome | null;
}

/** What later runs need to know of a node's verdict. The history stores it, so this shape may only grow. */
export interface NodeOutcome {
  /** Against its baseline. Null where rows were not compared; `changed` is null where they were not paired. */
  rows: { changed: number | null; removed: number } | null;
  /** The uuid of the record that it was compared with. */
  baseline: string | null;
  /** The start of the latest run in which its table changed. */
  changedAt: string;
  /** Absent until the table has changed. */
  pace?: Pace;
  /** The columns that the table had in an earlier run, and lacks in this one. */
  lostColumns?: string[];
  raised: Raised[];
}

/** How often a table changes. */
export interface Pace {
  changes: number;
  /** For each of the latest UTC days on which it changed, oldest first: the longest pause that ended on that day. */
  pausesMs: Record<string, number>;
}

export interface Raised extends Pick<Finding, 'rule' | 'severity' | 'column' | 'segment'> {
  /** A change from the baseline raised it, not a bound or a learned band. */
  byChange: boolean;
}

/** A node's state in an earlier run. */
export interface PastState extends NodeState {
  accepted: boolean;
}
