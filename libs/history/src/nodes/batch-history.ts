import { setImmediate } from 'node:timers/promises';
import { batchMeasures, batchPoint, lessonsWanted, raisedOn, type PastChange } from '#rules';
import { DriftlineError, hasNameInAnyCase, maskedColumns } from '#model';
import type { Change, ListedMeasure, MetricPoint, NodeChange, Page, Sample } from '#model';
import type { History } from '../history.js';
import { pageOfRuns, type MetricRequest, type NodeInRun, type NodeRequest } from './node-runs.js';
import { cursorAt, type PageRequest } from '../database/paging.js';
import { requireRun } from '../runs/runs.js';

const BATCH_COUNTS = ['nulls', 'distinct', 'changed', 'changed.nulls', 'changed.distinct'];

/** One measure of a node's batches in each run, newest first. */
export async function batchHistory(
  history: History,
  name: string,
  request: MetricRequest,
  page: PageRequest,
): Promise<Page<MetricPoint>> {
  const { column = null, of = null, mask, levels } = request;
  if (request.segment !== undefined)
    throw new DriftlineError('invalid_option', 'A batch is not kept by segment. Leave "segment" out.');
  if (column !== null && hasNameInAnyCase(mask, column) && !BATCH_COUNTS.includes(name))
    throw new DriftlineError(
      'column_masked',
      `"${column}" is masked. Ask for batch.nulls, batch.distinct or batch.changed.`,
    );
  const { items, next } = await batchesOf(history, request, page);
  const points: MetricPoint[] = [];
  for (const { runId, startedAt, run, past } of items) {
    const point = run && batchPoint({ name, column, of }, run, past, levels);
    points.push({
      runId,
      startedAt,
      value: point?.value ?? null,
      band: point?.band ?? null,
      raised: point?.raised ?? null,
    });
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
      .map((one) =>
        hasNameInAnyCase(masked, one.name) ? { name: one.name, nulls: one.nulls, distinct: one.distinct } : one,
      ),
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
