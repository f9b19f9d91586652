import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { trailOf, type Trail } from '#rules';
import { DriftlineError, hasNameInAnyCase, maskedColumns, METRIC_RULES } from '#model';
import type { Cell, ColumnMetric, ColumnProfile, MeasureMetric, MetricName, MetricPoint, NodeMetric } from '#model';
import type { Page, PastState, Row, RuleLevel } from '#model';
import type { Db } from './database.js';
import type { History } from './history.js';
import { pastStates, stateOf } from './node-states.js';
import { pageOf, type PageRequest } from './paging.js';
import type { Scope, Snapshot } from './records.js';
import { runPositionAt } from './runs.js';
import { allOf, select } from './select.js';

type Metric = MetricName | MeasureMetric;

export interface MetricRequest extends Scope {
  node: string;
  metric: Metric;
  column?: string;
  /** The values of one segment, as a JSON object. */
  segment?: string;
  /** The columns that are masked today, whose values older profiles may still hold. */
  mask: readonly string[];
  levels: readonly RuleLevel[];
  since?: string;
  until?: string;
}

/** One point for each run that lists the node, newest first. */
export async function metricHistory(
  history: History,
  request: MetricRequest,
  page: PageRequest,
): Promise<Page<MetricPoint>> {
  const { pipeline, environment, node: name, metric, column = null, levels } = request;
  const measure = measureOf(request);
  const segment = segmentOf(request);
  const rule = isMeasure(metric) ? metric : METRIC_RULES[metric];
  const { items, next, earlier } = await history.read(async (db) => {
    const found = await pageOfRuns(db, request, page);
    const oldest = found.items.at(-1);
    if (!oldest || !rule) return { ...found, earlier: [] };
    const startedAt = new Date(Date.parse(oldest.state.startedAt) - 1).toISOString();
    return {
      ...found,
      earlier: await pastStates(db, { pipeline, environment, name, startedAt, snapshot: oldest.snapshot }),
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

interface NodeRow {
  runId: string;
  runPk: number;
  startedAt: string;
  standing: string;
  node: string;
  snapshot: string | null;
  outcome: string | null;
  acceptedAt: string | null;
}

interface NodeInRun {
  runId: string;
  state: PastState;
  snapshot: Snapshot | null;
  /** Later runs learn from it. */
  isJudged: boolean;
}

async function pageOfRuns(db: Db, request: MetricRequest, { limit, cursor }: PageRequest): Promise<Page<NodeInRun>> {
  const { pipeline, environment, node: name, since, until } = request;
  const values = { pipeline, environment, name, since, until, ...runPositionAt(cursor), take: limit + 1 };
  const period = allOf(values, {
    since: '"startedAt" >= :since',
    until: '"startedAt" < :until',
    pk: '("startedAt", "runPk") < (:startedAt, :pk)',
  });
  const rows = await select<NodeRow>(
    db,
    `select "runId", "runPk", "startedAt", standing, node, snapshot, outcome,
       (select "acceptedAt" from runs where runs.pk = "runPk") as "acceptedAt"
     from nodes where pipeline = :pipeline and environment = :environment and name = :name and ${period}
     order by "startedAt" desc, "runPk" desc limit :take`,
    values,
  );
  const { items, next } = pageOf(rows, limit, ({ startedAt, runPk }) => [startedAt, runPk]);
  const parsed = items.map((row): NodeInRun => {
    const [node, snapshot, outcome] = [row.node, row.snapshot, row.outcome].map((text) => JSON.parse(text ?? 'null'));
    const state = {
      ...stateOf({ node, snapshot, outcome, startedAt: row.startedAt }),
      accepted: row.acceptedAt !== null,
    };
    return { runId: row.runId, state, snapshot, isJudged: row.standing !== 'none' };
  });
  return { items: parsed, next };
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

function measureOf({ metric, column, mask }: MetricRequest): Measure {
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

function segmentOf({ segment, metric, column, mask }: MetricRequest): Row | undefined {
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
