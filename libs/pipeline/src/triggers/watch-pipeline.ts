import { setTimeout as sleep } from 'node:timers/promises';
import { pipelineConfigOf } from '#config';
import { Engine } from '#engine';
import { clearMarks, findRun, lockPipeline, markedSince, openFindings } from '#history';
import type { RunRecord, UnsavedNode } from '#history';
import { configuredRun, withOverrides } from '#ingest';
import { groupBy, problemOf } from '#model';
import { sourceOf } from '#sources';
import type { Context } from '../context.js';
import { linkRun } from '../intake/attempts-of-run.js';
import { planRun, type PlannedNode, type PlannedRun } from '../intake/plan-run.js';
import { withDeclaredMasks } from '../masks/declared-masks.js';
import { recordRun } from '../queued/take-run.js';
import { pinNode } from '../steps/snapshot-node.js';
import { listRun } from '../watched/list-run.js';
import { pinListed } from '../watched/pin-listed.js';
import { hasJoined, resting } from '../watched/resting.js';
import { isDue, pinnedStateOf, type Knowledge } from './run-due.js';

const DEFAULT_SETTLE_MS = 5000;
/** A table that keeps its group from settling for this long, and for ten times `settle`, is a stream. */
const STREAM_AFTER_MS = 3_600_000;

/** A pipeline's tables at one moment. */
interface Look extends Knowledge {
  run: PlannedRun['run'];
  latest: RunRecord | null;
  records: UnsavedNode[];
  /** The nodes of patterns that the latest run has, and this look did not find. */
  gone: string[];
}

/**
 * Records a run of the groups of tables that are due and, but for streams, have stopped changing. The other groups
 * rest in it. A group is the nodes that lineage links, so a table with none is a group by itself.
 */
export async function watchPipeline(given: Context, pipeline: string, environment: string): Promise<RunRecord | null> {
  const context = { ...(await withDeclaredMasks(given)), now: given.now ?? new Date() };
  const { history, config, signal, now } = context;
  const markOf = ({ name }: UnsavedNode): string => JSON.stringify(['moving', environment, pipeline, name]);
  const first = await look(context, pipeline, environment);
  if (isOvertaken(first)) return null;
  const due = tableGroups(first.records).filter((tables) => isDue(first, tables));
  if (due.length + first.gone.length === 0) {
    await history.write((db) => clearMarks(db, first.records.map(markOf)));
    return null;
  }

  const settleMs = pipelineConfigOf(config, pipeline)?.settle ?? DEFAULT_SETTLE_MS;
  const everyMs = Math.max(STREAM_AFTER_MS, 10 * settleMs);
  const unsure = new Map(due.flatMap((tables) => (isWhole(tables) ? [] : tables.map((one) => [one.name, one]))));
  const isSure = unsure.size + first.gone.length === 0;
  if (!isSure) await sleep(settleMs, undefined, { signal });
  const last = isSure ? first : await lookAgain(context, first, unsure);
  if (isOvertaken(last)) return null;
  const moving = last.records.filter(
    (record) =>
      unsure.has(record.name) &&
      (record.error?.code === 'table_being_written' ||
        pinnedStateOf(record) !== pinnedStateOf(unsure.get(record.name))),
  );
  const streams = { names: new Set(moving.map(({ name }) => name)), everyMs };
  const held = await history.write(async (db) => {
    await lockPipeline(db, pipeline);
    const groups = new Set<string | undefined>();
    for (const table of moving)
      if (now.getTime() - (await markedSince(db, markOf(table), now)).getTime() < everyMs) groups.add(groupOf(table));
    const still = last.records.filter((record) => !streams.names.has(record.name) && !groups.has(groupOf(record)));
    await clearMarks(db, still.map(markOf));
    return groups;
  });

  const wasDue = new Set(due.flat().map(({ name }) => name));
  const ready = new Set(
    tableGroups(last.records)
      .filter((tables) => tables.some(({ name }) => wasDue.has(name)) && isDue(last, tables, streams))
      .map(([table]) => groupOf(table))
      .filter((group) => !held.has(group)),
  );
  if (ready.size + last.gone.length === 0) return null;
  const watched = new Set(last.records.filter(hasTable).map(groupOf));
  const records = last.records
    .map((record) =>
      ready.has(groupOf(record)) || !watched.has(groupOf(record))
        ? record
        : resting(record, last.seen.get(record.name)),
    )
    .filter(hasJoined);
  const named = await Engine.with(context, (engine) => linkRun(engine, context, last.run, records));
  const recorded = await history.write(async (db) => {
    await lockPipeline(db, pipeline);
    const isCurrent = (await findRun(db, last.run, 'latest'))?.pk === last.latest?.pk;
    return isCurrent ? recordRun(db, context, last.run, named) : null;
  });
  // Another run came in meanwhile, and may have checked some of these tables.
  return recorded ?? watchPipeline(context, pipeline, environment);
}

const groupOf = ({ node }: UnsavedNode): string | undefined => node.watch?.group;
const hasTable = ({ node, error }: UnsavedNode): boolean => node.table !== undefined || error !== null;

/** A run that started later has seen a later state. */
const isOvertaken = ({ latest, run }: Look): boolean => latest !== null && latest.startedAt > run.startedAt;

/** One commit is whole. Files, and the tables of several steps, are written one after another. */
const isWhole = (tables: readonly UnsavedNode[]): boolean =>
  tables.length === 1 && tables.every(({ pin }) => pin && sourceOf(pin).writesAtomically);

function tableGroups(records: readonly UnsavedNode[]): [UnsavedNode, ...UnsavedNode[]][] {
  const tables = records.filter((record) => hasTable(record) && record.node.status === 'success');
  return [...groupBy(tables, groupOf).values()];
}

/** `pinned` gives the record of a node whose table need not be looked at. */
async function look(
  context: Context & { now: Date },
  pipeline: string,
  environment: string,
  pinned?: (name: string) => UnsavedNode | undefined,
): Promise<Look> {
  const { history, config, now } = context;
  const given = withOverrides(configuredRun(config, pipeline), { environment });
  const { described, latest, seen } = await listRun(context, given, true);
  const { run, nodes } = planRun(described, config, now);
  const open = await history.read((db) => openFindings(db, run));
  const fresh = nodes.filter(({ name }) => !pinned?.(name));
  const pins = await Engine.with(context, (engine) => pinListed(engine, fresh, seen, pinOrError));
  const byName = new Map(pins.map((record) => [record.name, record]));
  const records = nodes.flatMap(({ name }) => byName.get(name) ?? pinned?.(name) ?? []);
  const present = new Set(nodes.map(({ name }) => name));
  const gone = [...seen.values()].filter(({ name, node }) => node.watch?.pattern && !present.has(name));
  return {
    config,
    now,
    run,
    latest,
    seen,
    open,
    records,
    gone: described.listings ? gone.map(({ name }) => name) : [],
  };
}

/** Pins the `unsure` tables once more. A table is gone only if both looks missed it. */
async function lookAgain(
  context: Context & { now: Date },
  first: Look,
  unsure: ReadonlyMap<string, UnsavedNode>,
): Promise<Look> {
  const { pipeline, environment, id } = first.run;
  const before = new Map(first.records.map((record) => [record.name, record]));
  const second = await look(context, pipeline, environment, (name) =>
    unsure.has(name) ? undefined : before.get(name),
  );
  const missed = second.gone.flatMap((name) => before.get(name) ?? []);
  const records = [...second.records, ...missed.map((record) => resting(record, second.seen.get(record.name)))];
  return {
    ...second,
    run: first.run,
    records: records.map((record, position) => ({ ...record, runId: id, position })),
    gone: second.gone.filter((name) => !before.has(name)),
  };
}

/** Nobody waits for a tick's answer, so whatever keeps a table from being pinned becomes its node's error. */
async function pinOrError(engine: Engine, node: PlannedNode): ReturnType<typeof pinNode> {
  try {
    return await pinNode(engine, node);
  } catch (error) {
    engine.signal?.throwIfAborted();
    const { baseFolder: _folder, reference: _reference, scheduled: _scheduled, ...record } = node;
    return { ...record, error: problemOf(error) };
  }
}
