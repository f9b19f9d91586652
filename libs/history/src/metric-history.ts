import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import { batchMeasures, batchPoint, lessonsWanted, raisedOn, trailOf, type PastChange, type Trail } from '#rules';
import { DriftlineError, hasNameInAnyCase, maskedColumns, METRIC_RULES } from '#model';
import type { Cell, ColumnMetric, ColumnProfile, MeasureMetric, MetricName, MetricPoint, NodeMetric } from '#model';
import type { BatchMetric, Change, ListedMeasure, NodeChange, Page, PastState, Row, RuleLevel, Sample } from '#model';
import type { Db } from './database.js';
import type { History } from './history.js';
import { pastStates, stateOf } from './node-states.js';
import { cursorAt, pageOf, type PageRequest } from './paging.js';
import type { Scope, Snapshot } from './records.js';
import { requireRun, runPositionAt } from './runs.js';
import { allOf, select } from './select.js';

type Metric = MetricName | MeasureMetric;

export interface MetricRequest extends NodeRequest {
  metric: Metric | BatchMetric;
  /** The value, or the four hours, that a batch's measure counts. */
  of?: string;
  /** The values of one segment, as a JSON object. */
  segment?: string;
  levels: readonly RuleLevel[];
}

export interface NodeRequest extends Scope {
  node: string;
  column?: string;
  /** The columns that are masked today, whose values older profiles and changes may still hold. */
  mask: readonly string[];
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

const BATCH_COUNTS = ['nulls', 'distinct', 'changed', 'changed.nulls', 'changed.distinct'];

async function batchHistory(
  history: History,
  name: string,
  request: MetricRequest,
  page: PageRequest,
): Promise<Page<MetricPoint>> {
  const { column = null, of = null, mask, levels } = request;
  if (request.segment !== undefined)
    throw new DriftlineError('invalid_option', 'A batch is not kept by segment. Leave "segment" out.');
  if (column !== null && hasNameInAnyCase(mask, column) && !BATCH_COUNTS.includes(name))
    throw new DriftlineError('column_masked', `"${column}" is masked. Ask for batch.nulls, batch.distinct or batch.changed.`);
  const { items, next } = await batchesOf(history, request, page);
  const points: MetricPoint[] = [];
  for (const { runId, startedAt, run, past } of items) {
    const point = run && batchPoint({ name, column, of }, run, past, levels);
    points.push({ runId, startedAt, value: point?.value ?? null, band: point?.band ?? null, raised: point?.raised ?? null });
    await setImmediate();
  }
  return { items: points, next };
}

/** A run may bring no rows, so a list also has the measures of so many runs before it. */
const LISTED_RUNS = 7;

/** The measures of a node's batches up to `run`, of the table or of one column, with what that run has raised on each. */
export async function listBatchMeasures(
  history: History,
  request: NodeRequest & { run: string },
): Promise<ListedMeasure[]> {
  const { startedAt, pk } = await history.read((db) => requireRun(db, request, request.run));
  const { items } = await batchesOf(history, request, { limit: LISTED_RUNS, cursor: cursorAt([startedAt, pk + 1]) });
  const listed = new Map<string, ListedMeasure>();
  for (const { run, past } of items) {
    for (const measure of run ? batchMeasures(run, past, request.column ?? null) : []) {
      const raisedAs = raisedOn(measure, items[0]?.run?.outcome ?? null)[0]?.rule ?? null;
      listed.set(JSON.stringify([measure.name, measure.of]), { ...measure, raisedAs });
    }
    await setImmediate();
  }
  return [...listed.values()];
}

interface Batch {
  runId: string;
  startedAt: string;
  /** Undefined where the run has no change. */
  run: PastChange | undefined;
  isJudged: boolean;
}

/** A wide table's changes are large, so they are read a few at a time. */
const RUNS_PER_READ = 25;

/** A page of runs, newest first, each with the changes that it was judged by. */
async function batchesOf(
  history: History,
  request: NodeRequest,
  page: PageRequest,
): Promise<Page<Batch & { past: PastChange[] }>> {
  const batches: Batch[] = [];
  const readUpTo = async (count: number, asked: NodeRequest, from: string | undefined): Promise<string | null> => {
    for (let cursor = from; ; await setImmediate()) {
      const limit = Math.min(RUNS_PER_READ, count - batches.length);
      const { items, next } = await history.read((db) => pageOfRuns(db, asked, { limit, cursor }, 'change'));
      batches.push(...items.map((item) => batchOf(item, request)));
      if (next === null || batches.length >= count) return next;
      cursor = next;
    }
  };
  const wantedBy = ({ run }: Batch): number =>
    run ? lessonsWanted(Date.parse(run.change.at) - Date.parse(run.change.since)) : 0;
  const next = await readUpTo(page.limit, request, page.cursor);
  const shown = [...batches];
  const wanted = Math.max(0, ...shown.map(wantedBy));
  if (wanted > 0 && next !== null) await readUpTo(shown.length + wanted, { ...request, since: undefined }, next);
  else if (wanted > 0 && request.since !== undefined)
    await readUpTo(shown.length + wanted, { ...request, since: undefined, until: request.since }, undefined);
  const items = shown.map((batch, index) => {
    const before = batches.slice(index + 1, index + 1 + wantedBy(batch));
    return { ...batch, past: before.flatMap(({ run, isJudged }) => (run && isJudged ? run : [])).toReversed() };
  });
  return { items, next };
}

/** Its change keeps only the column that was asked for, and of a masked one only the counts. */
function batchOf({ runId, state, change, isJudged }: NodeInRun, { column, mask }: NodeRequest): Batch {
  const { startedAt, outcome, accepted, profile } = state;
  const masked = [...mask, ...maskedColumns(mask, profile?.columns ?? [])];
  const narrow = (sample: Sample): Sample => ({
    ...sample,
    columns: sample.columns
      .filter(({ name }) => name === column)
      .map((one) => (hasNameInAnyCase(masked, one.name) ? { name: one.name, nulls: one.nulls, distinct: one.distinct } : one)),
  });
  const narrowed = ({ added, changed, removed, before, ...counts }: Change): NodeChange => ({
    ...counts,
    added: narrow(added),
    changed: narrow(changed),
    removed: narrow(removed),
    before: before && narrow(before),
  });
  const kept = change && { ...narrowed(change), earlier: change.earlier?.map(narrowed), sinceFault: undefined };
  return { runId, startedAt, isJudged, run: kept ? { change: kept, outcome, accepted } : undefined };
}

interface NodeRow {
  runId: string;
  runPk: number;
  startedAt: string;
  standing: string;
  node: string;
  snapshot: string | null;
  outcome: string | null;
  change: string | null;
  acceptedAt: string | null;
}

interface NodeInRun {
  runId: string;
  state: PastState;
  snapshot: Snapshot | null;
  /** Null unless it was asked for. */
  change: NodeChange | null;
  /** Later runs learn from it. */
  isJudged: boolean;
}

async function pageOfRuns(db: Db, request: NodeRequest, { limit, cursor }: PageRequest, also?: 'change'): Promise<Page<NodeInRun>> {
  const { pipeline, environment, node: name, since, until } = request;
  const values = { pipeline, environment, name, since, until, ...runPositionAt(cursor), take: limit + 1 };
  const period = allOf(values, {
    since: '"startedAt" >= :since',
    until: '"startedAt" < :until',
    pk: '("startedAt", "runPk") < (:startedAt, :pk)',
  });
  const rows = await select<NodeRow>(
    db,
    `select "runId", "runPk", "startedAt", standing, node, snapshot, outcome, ${also ?? 'null'} as change,
       (select "acceptedAt" from runs where runs.pk = "runPk") as "acceptedAt"
     from nodes where pipeline = :pipeline and environment = :environment and name = :name and ${period}
     order by "startedAt" desc, "runPk" desc limit :take`,
    values,
  );
  const { items, next } = pageOf(rows, limit, ({ startedAt, runPk }) => [startedAt, runPk]);
  const parsed = items.map((row): NodeInRun => {
    const [node, snapshot, outcome, change] = [row.node, row.snapshot, row.outcome, row.change].map((text) => JSON.parse(text ?? 'null'));
    const state = {
      ...stateOf({ node, snapshot, outcome, startedAt: row.startedAt }),
      accepted: row.acceptedAt !== null,
    };
    return { runId: row.runId, state, snapshot, change, isJudged: row.standing !== 'none' };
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
