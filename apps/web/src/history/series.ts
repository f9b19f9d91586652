import {
  ColumnMetric,
  formatDuration,
  formatNumber,
  formatPercent,
  METRIC_RULES,
  type BatchMeasure,
  type ListedMeasure,
  type MetricName,
  type Place,
} from '#model';
import { capitalized, formatBytes } from '#report';

/** What one chart shows. `metric` is a `MetricName`, `measures.NAME` or `batch.NAME`. */
export interface Series {
  metric: string;
  column?: string;
  /** As JSON. */
  segment?: string;
  of?: string;
  /** Known for a measure of the batch that the server has listed. */
  measure?: Pick<BatchMeasure, 'label' | 'unit'>;
}

export function batchSeries(measure: BatchMeasure): Series {
  return { metric: `batch.${measure.name}`, column: measure.column ?? undefined, of: measure.of ?? undefined, measure };
}

/** What is measured, without its column. */
export function wordOf({ metric, of, measure }: Series): string {
  if (measure) return capitalized(measure.label);
  return Object.hasOwn(METRIC_WORDS, metric) ? METRIC_WORDS[metric as MetricName] : `${metric} ${of ?? ''}`.trim();
}

export const METRIC_WORDS: Record<MetricName, string> = {
  rows: 'Rows',
  repeatedKeys: 'Repeated keys',
  files: 'Files',
  bytes: 'Size',
  durationMs: 'Duration',
  freshness: 'Age',
  nulls: 'Nulls',
  nullRate: 'Null rate',
  distinct: 'Distinct values',
  min: 'Least',
  max: 'Greatest',
  sum: 'Sum',
  mean: 'Mean',
  median: 'Median',
  stddev: 'Standard deviation',
};

export const isOfColumn = (metric: string): boolean => (ColumnMetric.options as string[]).includes(metric);

export function titleOf(series: Series): string {
  const { column, segment, measure } = series;
  const word = wordOf(series);
  if (measure && column === undefined) return `Each batch: ${measure.label}`;
  if (measure) return `Each batch: ${column}${measure.unit === 'share' ? '' : ','} ${measure.label}`;
  const values = Object.entries(JSON.parse(segment ?? '{}') as object).map(([name, cell]) => `${name} = ${cell}`);
  return `${word}${column === undefined ? '' : ` of ${column}`}${segment ? ` where ${values.join(', ')}` : ''}`;
}

export const isShare = ({ metric, measure }: Series): boolean => metric === 'nullRate' || measure?.unit === 'share';

export function formatOf(series: Series): (value: number) => string {
  const { metric, measure } = series;
  if (isShare(series)) return formatPercent;
  if (measure?.unit === 'count') return (value) => formatNumber(Math.round(value));
  if (metric === 'durationMs' || metric === 'freshness' || measure?.unit === 'milliseconds')
    return (ms) => `${ms < 0 ? '-' : ''}${formatDuration(Math.abs(ms))}`;
  return metric === 'bytes' ? formatBytes : formatNumber;
}

/** The measure of the batch that a finding is about, or else the whole table's metric that its rule judges, if any. */
export function findingSeries({ rule, column, segment }: Place, measures: ListedMeasure[]): Series | undefined {
  if (rule === undefined) return undefined;
  const measure = segment === undefined && measures.find(({ raisedAs }) => raisedAs === rule);
  if (measure) return batchSeries(measure);
  const metric = rule.startsWith('measures.')
    ? rule
    : Object.entries(METRIC_RULES).find(([, judge]) => judge === rule)?.[0];
  return metric === undefined ? undefined : { metric, column, segment };
}

/** What the URL names. Without a metric or a rule, it is the first measure that has a finding, or else the first. */
export function chosenSeries(place: Place, measures: ListedMeasure[]): Series {
  const { metric, column, of, segment } = place;
  if (metric !== undefined) {
    const listed = measures.map(batchSeries).find((series) => series.metric === metric && series.of === of);
    return listed ?? { metric, column, of, segment };
  }
  const first = measures.find(({ raisedAs }) => raisedAs !== null) ?? measures[0];
  const ofTable = { metric: column === undefined ? 'rows' : 'nullRate', column };
  return findingSeries(place, measures) ?? (first ? batchSeries(first) : ofTable);
}
