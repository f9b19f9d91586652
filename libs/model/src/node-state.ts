import type { Fault } from './change.js';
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
  /** The unusual changes that have been neither mended nor accepted. */
  faults?: Fault[];
  /** The same by segment, under its values as JSON. */
  segmentFaults?: Record<string, Fault[]>;
  /** The run undid a fault, so its change is like no other. */
  mends?: boolean;
  /** By input: in how many runs it has gained exactly that input's new rows. Null once it has not. */
  mirrors?: Record<string, number | null>;
  /** No old row went or changed since the run before. */
  onlyGained?: boolean;
  /** All that concerns the node in this run was accepted, though the whole run was not. */
  isAccepted?: boolean;
  /** Those that were accepted one by one, in this run or another since its baseline. */
  acceptedFindings?: AcceptedFinding[];
}

export interface AcceptedFinding extends Pick<Finding, 'rule' | 'column' | 'segment'> {
  /** The node's record that was taken as intended, and the start of its run. */
  uuid: string;
  startedAt: string;
  /** No other finding was left on its column. */
  isColumnClear: boolean;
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
  /** The measure of the run's change that was unusual. */
  measure?: string;
  /** So little was known that the warning may have been the first sight of something usual. It is learned from. */
  isTentative?: boolean;
  /** An earlier run caused it. */
  isCarried?: boolean;
}

/** A node's state in an earlier run. */
export interface PastState extends NodeState {
  accepted: boolean;
}
