import type { Problem } from './error.js';
import type { Finding } from './finding.js';
import type { RunStatus } from './run-diff.js';
import type { RunReference } from './run.js';
import type { VersionName } from './table-pin.js';

/** What `driftline backfill` did. */
export interface BackfillReport {
  reportVersion: 1;
  pipeline: string;
  environment: string;
  /** The runs that were added, oldest first. */
  runs: BackfilledRun[];
  /** Runs that an earlier backfill added. */
  alreadyStored: number;
  /** Runs from the pipeline's first checked run on, which are left to `check`. */
  sinceFirstCheck: number;
  /** Runs before `--since`, or beyond `--limit`. */
  older: number;
  /** Versions that could not be read, such as those whose files were vacuumed. */
  passedOver: { node: string; version: VersionName; reason: Problem }[];
  /** Nodes that no run has. The code is `not_delta` for a table with no versions, or that of the error which the table gave. */
  leftOut: { node: string; reason: Problem }[];
  unjudged: UnjudgedSetting[];
}

/** A setting that could not be applied to some runs, such as a new measure where the rows are gone. */
export interface UnjudgedSetting {
  node: string;
  /** `key`, `by`, `measures.NAME` or `checks.NAME`. */
  setting: string;
  runs: number;
  reason: Problem;
}

export interface BackfilledRun {
  id: string;
  startedAt: string;
  status: RunStatus;
  summary: string;
  /** The version of each node's table. */
  versions: Record<string, VersionName>;
}

/** What today's config would have raised on the stored history. */
export interface BacktestReport {
  reportVersion: 1;
  pipeline: string;
  environment: string;
  /** How many runs were replayed. Those before the ones in `runs` only fed the baselines and `auto`. */
  replayed: number;
  /** Oldest first. All else in the report is about these runs. */
  runs: BacktestedRun[];
  rules: BacktestedRule[];
  unjudged: UnjudgedSetting[];
}

export interface BacktestedRun {
  id: string;
  startedAt: string;
  status: RunStatus;
  storedStatus: RunStatus;
  accepted: boolean;
  summary: string;
  baseline: RunReference | null;
  findings: BacktestedFinding[];
  /** The stored verdict's findings that today's config does not raise. */
  noLongerRaised: Omit<Finding, 'id' | 'incidentId'>[];
}

export interface BacktestedFinding extends Omit<Finding, 'id' | 'incidentId'> {
  /** Null where the stored verdict has no such finding. */
  storedSeverity: Finding['severity'] | null;
}

/** A finding counts once for each run that raises it. */
export interface BacktestedRule {
  rule: string;
  /** How many runs raise it. */
  runs: number;
  warn: number;
  fail: number;
  /** The findings in the stored verdicts. */
  stored: number;
  newlyRaised: number;
  noLongerRaised: number;
}
