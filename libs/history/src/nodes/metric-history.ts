import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { trailOf, type Trail } from '#rules';
import { DriftlineError, hasNameInAnyCase, maskedColumns, METRIC_RULES } from '#model';
import type { Cell, ColumnMetric, ColumnProfile, MeasureMetric, MetricPoint, NodeMetric } from '#model';
import type { BatchMetric, Page, PastState, Row } from '#model';
import { batchHistory } from './batch-history.js';
import type { History } from '../history.js';
import { lastNamed } from './node-names.js';
import { pageOfRuns, type Metric, type MetricRequest } from './node-runs.js';
import { pastStates } from './node-states.js';
import type { PageRequest } from '../database/paging.js';
import type { Snapshot } from '../records.js';

/** One point for each run that lists the node, newest first. */
export async function metricHistory(
  history: History,
  request: MetricRequest,
  page: PageRequest,
): Promise<Page<MetricPoint>> {
  const { metric, column = null, levels } = request;
  if (isOfBatch(metric)) return batchHistory(history, metric.slice('batch.'.length), request, page);
  if (request.of !== undefined) throw new DriftlineError('invalid_option', `${metric} takes no "of". Leave it out.`);
  const measure = measureOf(metric, request);
  const segment = segmentOf(metric, request);
  const rule = isMeasure(metric) ? metric : METRIC_RULES[metric];
  const { items, next, earlier } = await history.read(async (db) => {
    const found = await pageOfRuns(db, request, page);
    const oldest = found.items.at(-1);
    if (!oldest || !rule) return { ...found, earlier: [] };
    const startedAt = new Date(Date.parse(oldest.state.startedAt) - 1).toISOString();
    return {
      ...found,
      earlier: await pastStates(db, {
        ...(await lastNamed(db, request, request.node)),
        startedAt,
        snapshot: oldest.snapshot,
      }),
    };
  });
  const trail = trailOf({ rule, column, segment, levels }, [
    ...earlier,
    ...items
      .filter(({ isJudged }) => isJudged)
      .map(({ state }) => state)
      .toReversed(),
  ]);
  const points: MetricPoint[] = [];
  for (const { runId, state, snapshot } of items) {
    const point = trail(state);
    const isHidden = isMeasure(metric) && mayHaveReadMasked(state, metric, request.mask);
    points.push({
      runId,
      startedAt: state.startedAt,
      value: isHidden ? null : (measure(point, snapshot) ?? null),
      band: isHidden ? null : point.band,
      raised: point.raised,
    });
    // Each band is a fit of its own, and other requests must not wait for a thousand of them.
    if (point.band) await setImmediate();
  }
  return { items: points, next };
}

type Measure = (point: ReturnType<Trail>, snapshot: Snapshot | null) => Cell | undefined;

const OF_NODE: Record<NodeMetric, Measure> = {
  rows: ({ state }) => state.profile?.rows,
  repeatedKeys: ({ state }) => state.profile?.repeatedKeys,
  files: (_, snapshot) => snapshot?.side.files,
  bytes: (_, snapshot) => snapshot?.side.bytes,
  durationMs: ({ state }) => state.node.durationMs,
};

const OF_COLUMN: Record<ColumnMetric, (column: ColumnProfile, rows: number) => Cell | undefined> = {
  nulls: ({ nulls }) => nulls,
  nullRate: ({ nulls }, rows) => (rows === 0 ? null : nulls / rows),
  distinct: ({ distinct }) => distinct,
  min: ({ min }) => min,
  max: ({ max }) => max,
  sum: ({ numeric }) => numeric?.sum,
  mean: ({ numeric }) => numeric?.mean,
  median: ({ numeric }) => numeric?.quantiles[Math.floor(numeric.quantiles.length / 2)],
  stddev: ({ numeric }) => numeric?.stddev,
};

const SHOWN_WHEN_MASKED: readonly Metric[] = ['nulls', 'nullRate', 'distinct'];

const NOT_BY_SEGMENT: readonly Metric[] = ['files', 'bytes', 'durationMs'];

const isOfNode = (metric: Metric): metric is NodeMetric => metric in OF_NODE;
const isMeasure = (metric: Metric): metric is MeasureMetric => metric.startsWith('measures.');
const isOfBatch = (metric: string): metric is BatchMetric => metric.startsWith('batch.');

function measureOf(metric: Metric, { column, mask }: MetricRequest): Measure {
  if (isOfNode(metric) || isMeasure(metric)) {
    if (column !== undefined)
      throw new DriftlineError('invalid_option', `${metric} is a metric of a whole node. Leave "column" out.`);
    if (isOfNode(metric)) return OF_NODE[metric];
    return ({ value }) => value;
  }
  if (column !== undefined && hasNameInAnyCase(mask, column) && !SHOWN_WHEN_MASKED.includes(metric))
    throw new DriftlineError('column_masked', `"${column}" is masked. Ask for ${SHOWN_WHEN_MASKED.join(', ')}.`);
  if (metric === 'freshness') return ({ value }) => value;
  if (column === undefined)
    throw new DriftlineError('invalid_option', `${metric} is a metric of a column. Name one with "column".`);
  return ({ state: { profile } }) => {
    const found = profile?.columns.find(({ name }) => name === column);
    return found && OF_COLUMN[metric](found, profile!.rows);
  };
}

/** A measure that was taken before the mask was set. */
function mayHaveReadMasked({ profile }: PastState, metric: MeasureMetric, mask: readonly string[]): boolean {
  const text = profile?.measures?.[metric.slice('measures.'.length)]?.sql.toLowerCase() ?? '';
  const readable = maskedColumns(mask, profile?.columns ?? []).filter((name) => !profile?.masked?.includes(name));
  return readable.some((name) => text.includes(name.toLowerCase()));
}

const SegmentValues = z.record(z.string(), z.json()).refine((values) => Object.keys(values).length > 0);

function segmentOf(metric: Metric, { segment, column, mask }: MetricRequest): Row | undefined {
  if (segment === undefined) return undefined;
  if (NOT_BY_SEGMENT.includes(metric) || (metric === 'freshness' && column === undefined))
    throw new DriftlineError('invalid_option', `A node's ${metric} is not kept by segment. Leave "segment" out.`);
  let values: Row;
  try {
    values = SegmentValues.parse(JSON.parse(segment));
  } catch (cause) {
    throw new DriftlineError('invalid_option', '"segment" must be a JSON object, such as {"country":"JP"}.', { cause });
  }
  const masked = Object.keys(values).find((name) => hasNameInAnyCase(mask, name));
  if (masked === undefined) return values;
  throw new DriftlineError('column_masked', `"${masked}" is masked, so its segments are not shown.`);
}
