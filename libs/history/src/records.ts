import type { Finding, Problem, Profile, Resolution, RunDiff, RunNode, RunStatus, Severity } from '#model';
import type { ColumnLineage, Proof, Question } from '#model';
import type { NodeChange, NodeOutcome, TableDiff, TablePin, TableSettings, TableSide, Tally } from '#model';

/** A pipeline in one environment: the runs that are compared with each other. */
export interface Scope {
  pipeline: string;
  environment: string;
}

export interface RunRecord extends Scope {
  pk: number;
  id: string;
  /** A hash of the run's description, which tells a repeat from a conflict. */
  fingerprint: string;
  /** It was read out of its tables' versions afterwards, and opened no finding. */
  backfilled: boolean;
  gitCommit: string | null;
  startedAt: string;
  recordedAt: string;
  concludedAt: string | null;
  acceptedAt: string | null;
  status: RunStatus;
  /** It has a failing finding and has not been accepted, so it is no baseline. */
  failing: boolean;
  baselineId: string | null;
  summary: string;
  sources: string[];
  findings: number;
  /** The config's masks that its stored texts are known to hold. */
  masks: string[];
  /** Loaded only when asked for. */
  report?: RunDiff | null;
}

/**
 * How far a node can serve as a baseline: `none` if it did not succeed, could not be read or awaits its verdict;
 * `failing` with a failing finding of its own; `doubtful` where another node of its run has one; else `good`.
 */
export type Standing = 'none' | 'failing' | 'doubtful' | 'good';

interface NodeFacts extends Scope {
  uuid: string;
  runId: string;
  startedAt: string;
  name: string;
  position: number;
  standing: Standing;
  node: RunNode;
  settings: TableSettings;
  /** Why the table has no snapshot. */
  error: Problem | null;
  /** Set where a request named the table: the folders outside which nothing is read for it. */
  roots: string[] | null;
  /** What its run did to its table. Null where that is not known. */
  change: NodeChange | null;
  outcome: NodeOutcome | null;
  /** Null where only equal names link its columns to its inputs'. */
  lineage: ColumnLineage | null;
  /** Null where nothing was replayed. */
  proof: Proof | null;
  /** Oldest first. Each record hands them on to the next. */
  renames: Renaming[] | null;
  /** Its columns that hold the values of masked columns of other names. */
  carries: Carried | null;
}

/**
 * What the run that started `at` did to names: the `node` or one of its `input`s got a new one, or the node `began`
 * under a name that another had given up. `spellings` pairs the old and new ways in which logic names the table.
 */
export type Renaming = { at: string } & (
  { kind: 'node' | 'input'; from: string; to: string; spellings: [from: string, to: string][] } | { kind: 'began' }
);

/** Columns, each with the config's masks whose values it holds. */
export type Carried = { column: string; masks: string[] }[];

/** It has no table, did not succeed or could not be pinned. */
export interface UnpinnedNode extends NodeFacts {
  pin: null;
  snapshot: null;
}

export interface PinnedNode extends NodeFacts {
  pin: TablePin;
  snapshot: null;
}

export interface SnapshottedNode extends NodeFacts {
  pin: TablePin;
  snapshot: Snapshot;
}

/** A node of a run, whether or not the history has it. */
export type UnsavedNode = UnpinnedNode | PinnedNode | SnapshottedNode;

export type NodeRecord = UnsavedNode & QueueState;

/** Where a stored node stands in its run. */
export interface QueueState {
  runPk: number;
  stage: Stage;
  /** How many times a worker has begun the current stage. */
  attempts: number;
  /** Until the run concludes: the record that it is compared with, and the result. */
  baselineUuid: string | null;
  diff: TableDiff | null;
  /** Until then too: what is to be replayed. */
  question: Question | null;
}

/** What a node of a pending run waits for: its snapshot, its run's turn, its comparison, its replays, or nothing. */
export type Stage = 'snapshot' | 'turn' | 'compare' | 'prove' | 'done';

export interface Snapshot {
  side: TableSide;
  profile: Profile;
  /** Lets the next snapshot's profile start from this one's. */
  tally?: Tally;
  /** Columns that the profile found to be a key with no repeats, in the types that the files declare. */
  uniqueKey?: string[];
  /** The columns by which the node's SQL groups its rows. Empty where they are no key, absent where it was not asked. */
  groupKey?: string[];
  /** The columns that came as a masked one went, and so may be that one under a new name. */
  heirs?: Carried;
  /** Where the rows are: in the snapshot store, in the Delta table itself, or nowhere. */
  rows: { kept: 'copied'; files: StoredFile[] } | { kept: 'pinned' } | { kept: 'none' };
}

export interface StoredFile {
  /** As the table names it. */
  path: string;
  hash: string;
  bytes: number;
  /** The original's, when it was copied. */
  stamp: string;
}

export interface Lifecycle extends Scope {
  pk: number;
  id: string;
  severity: Severity;
  openedAt: string;
  openedRun: string;
  /** The latest run that raised it. */
  lastRun: string;
  resolvedAt: string | null;
  /** Null while it is open. */
  resolution: Resolution | null;
}

export interface FindingRecord extends Lifecycle {
  /** A record of its own pipeline. The `finding` gives that record's `upstreamId` instead, if it has one. */
  incidentId: string;
  node: string;
  rule: string;
  /** How many runs have raised it. */
  runs: number;
  /** When it first went from `warn` to `fail`. */
  worsenedAt?: string | null;
  /** As the latest of them put it. */
  finding: Finding;
}

export interface IncidentRecord extends Lifecycle {
  /**
   * Set where it is this pipeline's part in another's incident, by whose id users know it. Each part is written under
   * its own pipeline's lock, and ends with its own findings.
   */
  upstreamId: string | null;
  source: string;
  owner: string | null;
  summary: string;
}

export type Unsaved<T> = Omit<T, 'pk'>;
