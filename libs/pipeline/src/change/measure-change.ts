import { isDeepStrictEqual } from 'node:util';
import { pipelineConfigOf } from '#config';
import type { Engine } from '#engine';
import { changesBefore, nodeStartedAt, snapshotsBefore, type SnapshottedNode, type UnsavedNode } from '#history';
import { countOnly, DriftlineError, type Change, type NodeChange, type TableDiff } from '#model';
import { sampleTable } from '#profile';
import { isEmpty, isReplaced, mayMend } from '#rules';
import type { Context } from '../context.js';
import { compareSnapshots, trivialDiff } from '../steps/compare-snapshots.js';
import { changeOf, changeWithoutDiff, diffWithChange, withRows } from './change-between.js';
import { earlierChanges, MOST_DIFFS } from './earlier-changes.js';

/**
 * A node's diff against its baseline, and its change since the run before. Those are one diff unless a fault stands or
 * the baseline is pinned. A change that cannot be worked out is null, and the fixed defaults then judge the diff.
 */
export async function compareWithChange(
  engine: Engine,
  context: Context,
  baseline: UnsavedNode | null,
  record: SnapshottedNode,
): Promise<{ table: TableDiff | null; change: NodeChange | null }> {
  const { history } = context;
  const [preceding] = await history.read((db) => snapshotsBefore(db, record, 1));
  // A failure that the fixed defaults raised has no fault that could stand or be mended, so they judge until it ends.
  if (baseline?.snapshot && preceding?.standing === 'failing' && !preceding.change && baseline.uuid !== preceding.uuid)
    return { table: await compareSnapshots(engine, history, baseline, record), change: null };
  const isNeeded = baseline?.uuid === preceding?.uuid || preceding?.outcome?.faults;
  const compared = !baseline?.snapshot
    ? { table: trivialDiff(baseline, record) }
    : isNeeded
      ? await diffWithChange(engine, context, baseline, record)
      : { table: await compareSnapshots(engine, history, baseline, record) };
  const since = async (before: SnapshottedNode): Promise<Change | undefined> => {
    const { change } =
      before.uuid === baseline?.uuid
        ? { change: undefined, ...compared }
        : await diffWithChange(engine, context, before, record, { countsOnly: true });
    // With no key and several columns that change on every run, no row is ever paired.
    const isBlind =
      !change || (isReplaced(change) && (preceding?.change?.isUnpaired || !preceding?.change?.rowsBefore));
    const guessed = isBlind ? await changeWithoutDiff(engine, context, before, record) : undefined;
    return change && (!guessed || isReplaced(guessed) || isEmpty(guessed))
      ? change
      : guessed && { ...guessed, renamed: change?.renamed };
  };
  const change = await unlessGone(() =>
    preceding ? changeAfter(engine, context, preceding, record, since) : firstChange(engine, context, record),
  );
  // Nothing was written, so no time has passed in which rows were owed. `freshness` tells of a table that has stopped.
  const isRecheck = change && preceding && isEmpty(change) && wasLeftAlone(context, preceding, record, compared.table);
  return { table: compared.table, change: isRecheck ? { ...change, since: change.at } : (change ?? null) };
}

/** The operations of Delta, and the one of Iceberg, that keep a table's rows. */
const UPKEEP = /^(OPTIMIZE|VACUUM|REORG|(UN)?SET TBLPROPERTIES|UPGRADE PROTOCOL|replace$)/;

/** Whether a table that a schedule watches by itself has had no load since the look before. */
function wasLeftAlone(
  { config }: Context,
  before: SnapshottedNode,
  after: SnapshottedNode,
  diff: TableDiff | null,
): boolean {
  if (!after.node.watch?.isAlone || pipelineConfigOf(config, after.pipeline)?.schedule === undefined) return false;
  const isLater = (after.pin.version ?? 0) > (before.pin.version ?? Infinity);
  const commits = isLater ? (diff?.operations ?? []) : [];
  const isUpkeep = commits.length > 0 && commits.every(({ operation }) => UPKEEP.test(operation ?? ''));
  return isUpkeep || isDeepStrictEqual(before.pin, JSON.parse(JSON.stringify(after.pin)));
}

/** The same for any two runs. Only a later run of the same pipeline has a change since an earlier one. */
export async function compareAcross(
  engine: Engine,
  context: Context,
  from: UnsavedNode | null,
  to: SnapshottedNode,
): Promise<{ table: TableDiff | null; change: NodeChange | null }> {
  if (!from?.snapshot) return { table: trivialDiff(from, to), change: null };
  const { table, change } = await diffWithChange(engine, context, from, to);
  if (from.pipeline !== to.pipeline || from.startedAt >= to.startedAt) return { table, change: null };
  if (to.change?.since === from.startedAt) return { table, change: to.change };
  const past = await context.history.read((db) => changesBefore(db, to, MOST_RUNS_APART));
  const runs = 1 + past.filter((one) => one.change.at > from.startedAt).length;
  const earlier = [to, ...past].find((one) => one.change?.earlier)?.change?.earlier;
  const before = change && (await unlessGone(() => withRows(engine, context, from, sampleTable)));
  return { table, change: change ? { ...change, before, runs, earlier } : null };
}

const MOST_RUNS_APART = 400;

/** Old rows may have been pruned or vacuumed, or be unreadable under today's settings. */
async function unlessGone<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof DriftlineError) || !GONE.includes(error.code)) throw error;
    return undefined;
  }
}

const GONE = [
  'data_file_missing',
  'delta_log_cleaned',
  'snapshot_expired',
  'table_not_found',
  'snapshot_superseded',
  'corrupt_file',
  'unknown_column',
  'missing_key_column',
  'invalid_option',
];

/** Rows that are kept are sampled only if a later run has need of them. */
async function firstChange(engine: Engine, context: Context, record: SnapshottedNode): Promise<NodeChange> {
  const sample =
    record.snapshot.rows.kept === 'none' ? await withRows(engine, context, record, sampleTable) : undefined;
  return changeOf(null, record, { added: sample ?? countOnly(record.snapshot.profile.rows) });
}

async function changeAfter(
  engine: Engine,
  context: Context,
  preceding: SnapshottedNode,
  record: SnapshottedNode,
  since: (before: SnapshottedNode) => Promise<Change | undefined>,
): Promise<NodeChange | undefined> {
  const { history } = context;
  const sampled = ({ added, changed }: Change): boolean => added.sampled + changed.sampled > 0;
  const withBefore = async (before: SnapshottedNode): Promise<Change | undefined> => {
    const found = await since(before);
    const isWanted =
      found &&
      sampled(found) &&
      !(before.change && sampled(before.change) && (!isReplaced(found) || isReplaced(before.change))) &&
      before.snapshot.rows.kept !== 'none';
    return isWanted
      ? {
          ...found,
          before: await unlessGone(() =>
            withRows(engine, context, { ...before, settings: record.settings }, sampleTable),
          ),
        }
      : found;
  };
  const change: NodeChange | undefined = await withBefore(preceding);
  if (!change) return undefined;

  const faults = preceding.outcome?.faults?.filter(({ isInherited }) => !isInherited) ?? [];
  const [oldest] = faults.map((fault) => fault.since).toSorted();
  if (oldest && mayMend(faults, change)) {
    const sound = await history.read((db) => nodeStartedAt(db, record, oldest, preceding.uuid));
    const whole = sound?.snapshot ? await unlessGone(() => withBefore(sound)) : undefined;
    change.sinceFault = whole && { ...whole, runs: Math.max(...faults.map(({ age }) => age)) + 2 };
  }

  const age = preceding.change?.runsWithoutEarlier ?? (preceding.change?.rowsBefore ? Infinity : 0);
  if (age > MOST_DIFFS) return change;
  const older = await history.read((db) => snapshotsBefore(db, record, preceding.change ? 2 : MOST_DIFFS + 1));
  const earlier = (await unlessGone(() => earlierChanges(engine, context, record, change, older))) ?? [];
  return { ...change, ...(earlier.length > 0 ? { earlier } : { runsWithoutEarlier: age + 1 }) };
}
