import type { Engine } from '#engine';
import type { SnapshottedNode } from '#history';
import type { Change } from '#model';
import { cutBatches, periodOf, timeColumns } from '#profile';
import { lessonsWanted } from '#rules';
import { sourceOf, versionOf } from '#sources';
import type { Context } from '../context.js';
import { diffWithChange, withRows } from './change-between.js';
import { settingsOf } from '../intake/node-settings.js';

/** Each costs a diff, once. */
export const MOST_DIFFS = 7;

/**
 * The changes that a node had before the history kept any, oldest first. They come from the `older` snapshots that lack
 * one, newest first, and before those from the table's time column or, with none, from its versions.
 */
export async function earlierChanges(
  engine: Engine,
  context: Context,
  record: SnapshottedNode,
  change: Change,
  older: SnapshottedNode[],
): Promise<Change[]> {
  const [preceding] = older;
  if (!preceding) return [];
  const kept = await changesAlong(
    engine,
    context,
    older.filter((node) => !node.change),
  );
  const cut = await cutByTime(engine, context, record, preceding, change);
  const since = kept[0]?.since ?? preceding.startedAt;
  if (cut.length + kept.length > 0 || older.length > 1) return [...cut.filter(({ at }) => at <= since), ...kept];
  return changesAlong(engine, context, await versionsOf(engine, preceding, record));
}

/** Stops at the first pair whose rows are gone. A run that failed is no lesson. */
async function changesAlong(engine: Engine, context: Context, newestFirst: SnapshottedNode[]): Promise<Change[]> {
  const changes: Change[] = [];
  for (const [index, after] of newestFirst.entries()) {
    const before = newestFirst[index + 1];
    if (!before || [before, after].some(({ standing }) => standing === 'failing')) continue;
    const { change } = await diffWithChange(engine, context, before, after, { countsOnly: true });
    if (!change) break;
    changes.unshift(change);
  }
  return changes;
}

async function cutByTime(
  engine: Engine,
  context: Context,
  record: SnapshottedNode,
  preceding: SnapshottedNode,
  change: Change,
): Promise<Change[]> {
  const { time: named } = settingsOf(context.config, record);
  const [came, gapMs] = [change.added.rows, Date.parse(change.at) - Date.parse(change.since)];
  const cut = await withRows(engine, context, record, async (connection, table, choice) => {
    // A server's table may have grown since it was profiled.
    const now = table.inPlace ? undefined : record.snapshot.profile;
    const fitting = (await timeColumns(connection, table, preceding.snapshot.profile, named, now)).flatMap((time) => {
      const { later, oldest, newest } = time;
      const periodMs = periodOf(time, gapMs);
      if (periodMs === undefined || newest - oldest < 2 * periodMs) return [];
      // Most new rows are later than the old ones and, unlike with a time of update, no others are.
      const isBatchTime =
        came > 0
          ? later.rows >= came / 2 && later.rows <= came
          : Math.abs(Date.parse(change.since) - newest) < 3 * periodMs && later.rows === 0;
      return named !== undefined || isBatchTime ? { time, periodMs } : [];
    });
    const [best] = fitting.toSorted((a, b) => b.time.later.rows - a.time.later.rows);
    if (!best) return [];
    const { time, periodMs } = best;
    // Late rows lie among the old ones, so a cut batch has none of them.
    const plan = {
      periodMs,
      lastRun: change.since,
      most: lessonsWanted(periodMs),
      isLagKnown: time.later.rows === came && came > 0,
    };
    // The old rows of a window that has slid are no longer all there.
    const oldest = Math.max(
      time.oldest,
      ...change.removed.columns.map(({ times }) => (change.slid && times?.max) || -Infinity),
    );
    return cutBatches(connection, table, choice, { ...time, oldest }, plan);
  });
  return cut ?? [];
}

/** The table's last versions as snapshots, newest first. A run that wrote several commits is no measure of single ones. */
async function versionsOf(
  engine: Engine,
  preceding: SnapshottedNode,
  record: SnapshottedNode,
): Promise<SnapshottedNode[]> {
  const { pin, snapshot } = preceding;
  const [{ versions }, from] = [sourceOf(pin), versionOf(pin)];
  if (!versions || !from || versionOf(record.pin)?.tableId !== from.tableId) return [];
  const states = await versions.states(engine, record.pin);
  const old = states.filter(({ version }) => version <= from.version).slice(-MOST_DIFFS - 1);
  if (states.filter(({ version }) => version > from.version).length > 1) return [];
  const lastMs = old.at(-1)?.timeMs ?? 0;
  return old.toReversed().map(({ through, pins, timeMs }) => ({
    ...preceding,
    startedAt: new Date(Date.parse(preceding.startedAt) - (lastMs - timeMs)).toISOString(),
    pin: through < from.version ? pins[1] : pin,
    snapshot: { ...snapshot, uniqueKey: undefined, rows: { kept: 'pinned' } },
  }));
}
