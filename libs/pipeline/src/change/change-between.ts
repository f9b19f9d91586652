import { isDeepStrictEqual } from 'node:util';
import type { Engine } from '#engine';
import { onChosenEngine } from '#engines';
import { isStillPinned, type SnapshottedNode } from '#history';
import { certainRenames, countOnly, type Change, type TableDiff } from '#model';
import { newestBatch, sampleDifferences, sampleTable, timeOf, type ColumnChoice, type Sampled } from '#profile';
import type { Connection, Handling, OpenTable } from '#query';
import { sourceOf } from '#sources';
import type { Context } from '../context.js';
import { maskedIn } from '../masks/mask-node.js';
import { keyOfNode } from '../names/node-key.js';
import { compareSnapshots } from '../steps/compare-snapshots.js';
import { openKept } from '../steps/kept-rows.js';
import { settingsOf } from '../intake/node-settings.js';

const NO_ROWS: Sampled = { added: countOnly(0), changed: countOnly(0), removed: countOnly(0), changedByColumn: {} };

/** The diff of two snapshots, and the change that it shows. There is none where their rows could not be compared. */
export async function diffWithChange(
  engine: Engine,
  { history }: Context,
  before: SnapshottedNode,
  after: SnapshottedNode,
  { countsOnly }: Pick<Handling, 'countsOnly'> = {},
): Promise<{ table: TableDiff; change?: Change }> {
  let sampled = NO_ROWS;
  const observe: Handling['observe'] = async (differences, parts) => {
    sampled = await sampleDifferences(differences, parts);
  };
  const table = await compareSnapshots(engine, history, before, after, { observe, countsOnly });
  if (table.rows === null) return { table };
  // A row that the table had already, and has once more, is a copy too.
  const again = table.rows.removed === 0 ? (table.rows.multiplicityChanged ?? 0) : 0;
  const copies = sampled.copies === undefined ? {} : { copies: Math.min(sampled.copies + again, sampled.added.rows) };
  const [key, renamed] = [keyOfNode(after, table), certainRenames(table.schema)];
  const paired = { ...(key?.from === 'groupBy' && { groupedBy: key.columns }), ...(renamed.length > 0 && { renamed }) };
  return { table, change: { ...changeOf(before, after, { ...sampled, ...copies }), ...paired } };
}

export function changeOf(before: SnapshottedNode | null, after: SnapshottedNode, sampled: Partial<Sampled>): Change {
  const { profile } = after.snapshot;
  const slid = sampled.removed?.columns.some(({ name, times }) => {
    const left = profile.columns.find((column) => column.name === name);
    return left && times && times.max <= timeOf(left, left.min);
  });
  const [at, since] = [after.startedAt, (before ?? after).startedAt];
  const rows = { rowsBefore: before?.snapshot.profile.rows ?? 0, rowsAfter: profile.rows };
  return { at, since, ...rows, ...NO_ROWS, ...sampled, ...(slid && { slid }) };
}

/** Does `work` on a snapshot's rows, on its engine. Rows that were not kept are read in the table, if it is still the same. */
export async function withRows<T>(
  engine: Engine,
  { history }: Context,
  record: SnapshottedNode,
  work: (connection: Connection, table: OpenTable, choice: ColumnChoice) => Promise<T>,
): Promise<T | undefined> {
  const { pin, settings, snapshot } = record;
  const isThere = async (): Promise<boolean> => snapshot.rows.kept !== 'none' || isStillPinned(pin.files ?? []);
  if (!(await isThere())) return undefined;
  const table = await openKept(engine, history, record);
  const choice = { exclude: settings.exclude, mask: maskedIn(record) };
  const result = await onChosenEngine(engine, [table], settings, (chosen, tables) =>
    chosen.with(
      engine,
      async (connection) =>
        work(connection, connection.open((await connection.describe?.(tables[0])) ?? tables[0]), choice),
      { tables, timeLimit: settings.timeLimit },
    ),
  );
  return (await isThere()) ? result : undefined;
}

/**
 * The change where old rows cannot be paired with new ones. The batch is the files that were added, or else the rows that
 * are later than any before, by their time or their key, or else the whole table. What went is then what the counts leave over.
 */
export function changeWithoutDiff(
  engine: Engine,
  context: Context,
  before: SnapshottedNode,
  after: SnapshottedNode,
): Promise<Change | undefined> {
  const [was, now] = [before.snapshot.profile, after.snapshot.profile];
  const { time } = settingsOf(context.config, after);
  return withRows(engine, context, after, async (connection, table, choice) => {
    const known = new Set(before.pin.files?.map(({ path, stamp }) => `${stamp} ${path}`));
    const kept = new Set(
      after.pin.files?.filter(({ path, stamp }) => known.has(`${stamp} ${path}`)).map(({ path }) => path),
    );
    // Files may be written anew with their rows numbered anew. A database's key stays with its row.
    const key = sourceOf(after.pin).rowsIn === 'database' ? after.settings.key : undefined;
    const batch = kept.size > 0 ? undefined : await newestBatch(connection, table, choice, { was, now }, { time, key });
    const isStill = kept.size === 0 && now.rows === was.rows && isDeepStrictEqual(was.columns, now.columns);
    const files = kept.size > 0 ? table.files.filter(({ path }) => !kept.has(path)) : undefined;
    const added = batch?.added ?? (isStill ? countOnly(0) : await sampleTable(connection, table, choice, files));
    const removed = batch?.removed ?? countOnly(Math.max(0, was.rows + added.rows - table.rows));
    return { ...changeOf(before, after, { added, removed }), isUnpaired: true };
  });
}
