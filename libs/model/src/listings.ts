import { z } from 'zod';
import { BatchMeasure } from './change.js';
import { Band, Finding, Resolution, Severity } from './finding.js';
import { RunSummary } from './run-diff.js';
import { Cell } from './table-diff.js';

/** A pipeline in one environment. */
export const PipelineSummary = z
  .object({ name: z.string(), environment: z.string(), latestRun: RunSummary, openIncidents: z.int() })
  .meta({ id: 'PipelineSummary' });
export type PipelineSummary = z.infer<typeof PipelineSummary>;

export const LifeStatus = z.enum(['open', 'resolved']);
export type LifeStatus = z.infer<typeof LifeStatus>;

const life = {
  pipeline: z.string(),
  environment: z.string(),
  status: LifeStatus,
  openedAt: z.iso.datetime(),
  openedRun: z.string(),
  /** The latest run that raised it. */
  lastRun: z.string(),
  resolvedAt: z.iso.datetime().nullable(),
  resolution: Resolution.nullable(),
};

/** A finding as the latest run that raised it put it, with its life over `runs` runs. */
export const TrackedFinding = Finding.extend({ ...life, runs: z.int() }).meta({ id: 'TrackedFinding' });
export type TrackedFinding = z.infer<typeof TrackedFinding>;

export const Incident = z
  .object({
    id: z.string(),
    severity: Severity,
    /** The node that its findings trace back to. */
    source: z.string(),
    owner: z.string().nullable(),
    summary: z.string(),
    ...life,
  })
  .meta({ id: 'Incident' });
export type Incident = z.infer<typeof Incident>;

export const IncidentDetail = Incident.extend({ findings: z.array(TrackedFinding) }).meta({ id: 'IncidentDetail' });
export type IncidentDetail = z.infer<typeof IncidentDetail>;

export const NodeMetric = z.enum(['rows', 'repeatedKeys', 'files', 'bytes', 'durationMs']);
export type NodeMetric = z.infer<typeof NodeMetric>;

export const ColumnMetric = z.enum(['nulls', 'nullRate', 'distinct', 'min', 'max', 'sum', 'mean', 'median', 'stddev']);
export type ColumnMetric = z.infer<typeof ColumnMetric>;

/** `freshness` is a node's or a time column's. */
export const MetricName = z.enum([...NodeMetric.options, ...ColumnMetric.options, 'freshness']);
export type MetricName = z.infer<typeof MetricName>;

/** The rule that judges each metric. A measure is its own rule. */
export const METRIC_RULES: Partial<Record<MetricName, string>> = {
  rows: 'rowCount',
  repeatedKeys: 'repeatedKeys',
  durationMs: 'duration',
  freshness: 'freshness',
  nullRate: 'nullRate',
  distinct: 'distinctCount',
  sum: 'columnSum',
  mean: 'columnMean',
};

/** One of a node's own measures. */
export const MeasureMetric = z.templateLiteral(['measures.', z.string().min(1)]);
export type MeasureMetric = z.infer<typeof MeasureMetric>;

/** One of the measures of each run's batch. */
export const BatchMetric = z.templateLiteral(['batch.', z.string().min(1)]);
export type BatchMetric = z.infer<typeof BatchMetric>;

/** `batch.size` is charted as the batch's median. */
const CELL_METRICS = ['min', 'max', 'median', 'batch.min', 'batch.max', 'batch.size'];

/** Whether a metric's history gives some row's value, or tells whether a cell has some value. That takes the role `rows`. */
export function quotesCells({ metric, of, segment }: { metric: string; of?: string; segment?: string }): boolean {
  return CELL_METRICS.includes(metric) || (of ?? segment) !== undefined;
}

export const ListedMeasure = BatchMeasure.extend({
  /** The rule of the finding that the run has on it. */
  raisedAs: z.string().nullable(),
}).meta({ id: 'ListedMeasure' });
export type ListedMeasure = z.infer<typeof ListedMeasure>;

/** `value` is null where the run did not measure it. */
export const MetricPoint = z
  .object({
    runId: z.string(),
    startedAt: z.iso.datetime(),
    value: Cell,
    /** The range that the runs before make usual. Null while they are too few, and for a metric with no rule. */
    band: Band.nullable(),
    /** The gravest finding that the run raised on this metric. */
    raised: Severity.nullable(),
  })
  .meta({ id: 'MetricPoint' });
export type MetricPoint = z.infer<typeof MetricPoint>;

/** A table as one run left it. */
export interface SnapshotSummary {
  run: { pipeline: string; id: string };
  node: string;
  /** When the run started. */
  timestamp: string;
  /** Null where the table could not be read. */
  rows: number | null;
}
