import { setTimeout as sleep } from 'node:timers/promises';
import { pipelineConfigOf } from '#config';
import { Engine } from '#engine';
import { clearMarks, lockPipeline, markedSince, type RunRecord, type UnsavedNode } from '#history';
import { configuredRun } from '#ingest';
import { problemOf } from '#model';
import { sourceOf } from '#sources';
import type { Context } from '../context.js';
import { planRun, type PlannedNode } from '../intake/plan-run.js';
import { pinNode } from '../steps/snapshot-node.js';
import { isRunDue, pinnedStateOf } from './run-due.js';
import { linkRun } from '../intake/attempts-of-run.js';
import { recordRun } from '../queued/take-run.js';

const DEFAULT_SETTLE_MS = 5000;
/** A table that keeps its pipeline from settling for this long, and for ten times `settle`, is a stream. */
const STREAM_AFTER_MS = 3_600_000;

/** Records a run if one is due and the pipeline's tables, other than streams, have stopped changing. */
export async function watchPipeline(
  context: Context,
  pipeline: string,
  environment: string,
): Promise<RunRecord | null> {
  const { history, config, signal, now = new Date() } = context;
  const { run: description, baseFolder } = configuredRun(config, pipeline);
  const { run, nodes } = planRun({ run: { ...description, environment }, baseFolder }, config, now);
  const first = await look(context, nodes);
  const tables = first.filter(hasTable);
  const markOf = ({ name }: UnsavedNode): string => JSON.stringify(['moving', environment, pipeline, name]);
  if (!(await history.read((db) => isRunDue(db, config, run, tables)))) {
    await history.write((db) => clearMarks(db, tables.map(markOf)));
    return null;
  }

  const settleMs = pipelineConfigOf(config, pipeline)?.settle ?? DEFAULT_SETTLE_MS;
  // One commit is whole. Files, and the tables of several steps, are written one after another.
  const isWhole = tables.length === 1 && tables.every(({ pin }) => pin && sourceOf(pin).writesAtomically);
  const records = isWhole ? first : await sleep(settleMs, undefined, { signal }).then(() => look(context, nodes));
  const moving = records.filter(
    (record, index) =>
      record.error?.code === 'table_being_written' || pinnedStateOf(record) !== pinnedStateOf(first[index]),
  );
  const streams = { names: new Set(moving.map(({ name }) => name)), everyMs: Math.max(STREAM_AFTER_MS, 10 * settleMs) };

  const named = await Engine.with(context, (engine) => linkRun(engine, context, run, records));

  return history.write(async (db) => {
    await lockPipeline(db, pipeline);
    const movedMs = [];
    for (const table of moving) movedMs.push(now.getTime() - (await markedSince(db, markOf(table), now)).getTime());
    if (movedMs.some((spanMs) => spanMs < streams.everyMs)) return null;
    await clearMarks(db, tables.filter(({ name }) => !streams.names.has(name)).map(markOf));
    const isDue = await isRunDue(db, config, run, records.filter(hasTable), streams);
    return isDue ? recordRun(db, context, run, named) : null;
  });
}

const hasTable = ({ node }: UnsavedNode): boolean => node.table !== undefined;

/** Nobody waits for a tick's answer, so whatever keeps a table from being pinned becomes its node's error. */
function look(context: Context, nodes: readonly PlannedNode[]): Promise<UnsavedNode[]> {
  return Engine.with(context, async (engine) => {
    const records: UnsavedNode[] = [];
    for (const node of nodes) {
      try {
        records.push(await pinNode(engine, node));
      } catch (error) {
        context.signal?.throwIfAborted();
        const { baseFolder: _folder, reference: _reference, scheduled: _scheduled, ...record } = node;
        records.push({ ...record, error: problemOf(error) });
      }
    }
    return records;
  });
}
