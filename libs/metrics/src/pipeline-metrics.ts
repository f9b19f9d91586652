import { groupBy } from '#model';
import type { NewGauge, PipelineName } from './gauges.js';

/** How many of a pipeline's runs tell its rhythm. */
export const RECENT_RUNS = 30;
/** One gap is no rhythm: a pipeline that was tried twice has not stopped. */
const LEAST_GAPS = 2;
const LABELS = ['pipeline', 'environment'];
const VERDICTS = ['ok', 'warn', 'fail', 'error'];

export interface PipelineStates {
  /** Newest first. */
  recentRuns: (PipelineName & { startedAt: string; status: string })[];
  pendingRuns: (PipelineName & { runs: number })[];
}

/** At most seven series for each of the `maxPipelines` that ran last, and one for as many that only wait. */
export function setPipelines(gauge: NewGauge, { recentRuns, pendingRuns }: PipelineStates, maxPipelines: number): void {
  const verdict = gauge('driftline_pipeline_status', "1 for the verdict of a pipeline's latest concluded run.", [
    ...LABELS,
    'status',
  ]);
  const lastRun = gauge(
    'driftline_pipeline_last_run_timestamp_seconds',
    "When a pipeline's latest run started, concluded or not.",
    LABELS,
  );
  const gap = gauge(
    'driftline_pipeline_longest_gap_seconds',
    `The longest time from one start to the next among a pipeline's last ${RECENT_RUNS} runs. It needs three.`,
    LABELS,
  );
  const pending = gauge('driftline_pipeline_pending_runs', "A pipeline's runs that await their verdict.", LABELS);

  const byPipeline = groupBy(recentRuns, ({ pipeline, environment }) => JSON.stringify([pipeline, environment]));
  for (const runs of [...byPipeline.values()].slice(0, maxPipelines)) {
    const labels = { pipeline: runs[0].pipeline, environment: runs[0].environment };
    const starts = runs.map(({ startedAt }) => Date.parse(startedAt) / 1000);
    const gaps = starts.slice(1).map((start, index) => starts[index]! - start);
    const concluded = runs.find(({ status }) => status !== 'pending');
    lastRun.set(labels, starts[0]!);
    pending.set(labels, 0);
    if (gaps.length >= LEAST_GAPS) gap.set(labels, Math.max(...gaps));
    if (concluded)
      for (const status of VERDICTS) verdict.set({ ...labels, status }, Number(status === concluded.status));
  }
  for (const { runs, ...labels } of pendingRuns.slice(0, maxPipelines)) pending.set(labels, runs);
}
