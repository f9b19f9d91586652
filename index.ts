import type * as pipeline from '#pipeline';

export type { RunHistory, RunInput, RunOptions } from '#pipeline';
export { detectDrift, diffDatasets, type DetectDriftOptions, type DiffDatasetsOptions, type Drift } from '#datasets';
export { diffTables, type DiffTablesOptions } from '#diff';
export { DriftlineError } from '#model';
export type {
  DiffOptions,
  DiffReport,
  Finding,
  NodeDiff,
  RunDescription,
  RunDiff,
  RunSummary,
  TableDiff,
} from '#model';

// The history's libraries load on first use, so that a program which only diffs tables does not wait for them.

/** Snapshots a run's tables, compares them with the baseline and applies the rules, as `driftline check` does. */
export const checkRun: typeof pipeline.checkRun = async (...args) => (await import('#pipeline')).checkRun(...args);

/** Compares two runs of the history, each named as `PIPELINE/ID`. */
export const diffRuns: typeof pipeline.diffRuns = async (...args) => (await import('#pipeline')).diffRuns(...args);

/** Compares one node in two runs of the history. */
export const diffNodes: typeof pipeline.diffNodes = async (...args) => (await import('#pipeline')).diffNodes(...args);

/** Opens the history for reading. Close it when you are done. */
export const openHistory: typeof pipeline.openHistory = async (...args) =>
  (await import('#pipeline')).openHistory(...args);
