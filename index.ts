import type { RunDiff } from '#model';
import type * as pipeline from '#pipeline';
import type * as review from '#review';

export type { RunHistory, RunInput, RunOptions } from '#pipeline';
export type { Change, ReviewOptions } from '#review';
export { detectDrift, diffDatasets, type DetectDriftOptions, type DiffDatasetsOptions, type Drift } from '#datasets';
export { diffTables, type DiffTablesOptions } from '#diff';
export { DriftlineError } from '#model';
export type {
  DiffOptions,
  DiffReport,
  Finding,
  NodeDiff,
  Review,
  RunDescription,
  RunDiff,
  RunSummary,
  TableDiff,
} from '#model';

// The history's libraries load on first use, so that a program which only diffs tables does not wait for them.

/** Snapshots a run's tables, compares them with the baseline and applies the rules, as `driftline check` does. */
export const checkRun = async (run: pipeline.RunInput, options?: pipeline.RunOptions): Promise<RunDiff> =>
  (await import('#pipeline')).checkRun(run, options, (await import('#retention')).afterCheck);

/** Compares two runs of the history, each named as `PIPELINE/ID`. */
export const diffRuns: typeof pipeline.diffRuns = async (...args) => (await import('#pipeline')).diffRuns(...args);

/** Compares one node in two runs of the history. */
export const diffNodes: typeof pipeline.diffNodes = async (...args) => (await import('#pipeline')).diffNodes(...args);

/** Opens the history for reading. Close it when you are done. */
export const openHistory: typeof pipeline.openHistory = async (...args) =>
  (await import('#pipeline')).openHistory(...args);

/** Says which edit of a change does what to the data, as `driftline review` does. It needs no history. */
export const reviewChange: typeof review.reviewChange = async (...args) =>
  (await import('#review')).reviewChange(...args);
