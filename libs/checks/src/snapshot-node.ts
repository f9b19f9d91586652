import { nodeConfigOf, pipelineConfigOf, type Config } from '#config';
import { sideOf, tallyNode } from '#diff';
import type { Engine } from '#engine';
import { assertStillPinned, earlierNode, findRun, nodesOf } from '#history';
import type { Db, History, NodeRecord, Snapshot } from '#history';
import { DriftlineError, problemOf, type Profile, type TablePin } from '#model';
import { withinRoots } from '#storage';
import { filesOf, isDatabasePin, openTable, pinTable, type DataFile, type Table } from '#tables';
import type { Context } from './context.js';
import type { PlannedNode, UnsavedNode } from './plan-run.js';

/** Fixes which state of each table belongs to the run. All are pinned before any is read: the next run may be near. */
export async function pinNodes(engine: Engine, planned: readonly PlannedNode[]): Promise<UnsavedNode[]> {
  const records = [];
  for (const node of planned) records.push(await pinNode(engine, node));
  return records;
}

/** A table that cannot be pinned is its node's error. One outside the roots refuses the whole run. */
async function pinNode(engine: Engine, planned: PlannedNode): Promise<UnsavedNode> {
  const { baseFolder, reference: table, scheduled, ...record } = planned;
  const { version, status } = record.node;
  if (table === undefined || status !== 'success') return record;
  try {
    return await withinRoots(record.roots, async () => {
      const pin = await pinTable(engine, table, { baseFolder, version, stamped: scheduled });
      if (record.roots && !isDatabasePin(pin)) await filesOf(engine, pin);
      return { ...record, pin };
    });
  } catch (error) {
    if (!(error instanceof DriftlineError) || error.code === 'outside_roots') throw error;
    return { ...record, error: problemOf(error) };
  }
}

/** Opens rows that are still in the user's table within the node's roots, as a log may have been rewritten since. */
export function openPinned(
  engine: Engine,
  { roots }: UnsavedNode,
  pin: TablePin,
  rows: Snapshot['rows'],
): Promise<Table> {
  return withinRoots(roots && rows.kept !== 'copied' ? [...roots, engine.scratchFolder] : null, () =>
    openTable(engine, pin),
  );
}

/** Keeps the pinned rows as the node's settings say, and profiles them. Copies are leased to the node's uuid. */
export async function snapshotNode(
  engine: Engine,
  { history, config }: Context,
  record: UnsavedNode,
): Promise<Snapshot> {
  const pin = record.pin!;
  const last = await history.read((db) => earlierNode(db, record, ['good', 'doubtful', 'failing']));
  const rows = await keepRows(engine, history, record, last);
  // A copy cannot change while it is read. Parquet files in place can, and the failure would look like corruption.
  const inPlace = rows.kept === 'none' && (pin.format === 'parquet' || pin.format === 'csv') ? pin.files : [];
  try {
    const table = await openPinned(engine, record, pinOfRows(history, pin, rows), rows);
    const { pipeline, name, settings } = record;
    const node = nodeConfigOf(config, pipeline, name);
    const mask = [...(settings.mask ?? []), ...(node.mask ?? [])];
    const before = last?.snapshot;
    const { profile, tally } = await tallyNode(
      engine,
      table,
      { ...node, key: settings.key, engine: settings.engine, mask },
      {
        earlier: node.by ? await history.read((db) => earlierProfiles(db, config, record, last)) : [],
        previous: before?.tally && {
          profile: before.profile,
          tally: before.tally,
          files: () => dataFilesOf(engine, history, last!),
        },
        placeOf: (path) => config.placeOf(['pipelines', pipeline, 'nodes', name, ...path]),
      },
    );
    // Other formats take their types from the table that they are compared with, and Spark has its own equality.
    const isUnique =
      profile.repeatedKeys === 0 && ['parquet', 'delta'].includes(pin.format) && settings.engine !== 'spark';
    const side = { ...sideOf(table), uri: record.node.table! };
    return { side, profile, ...(tally && { tally }), ...(isUnique && { uniqueKey: settings.key }), rows };
  } finally {
    await assertStillPinned(inPlace);
  }
}

/** Undefined where the snapshot can no longer be opened, as after a vacuum. */
async function dataFilesOf(engine: Engine, history: History, record: NodeRecord): Promise<DataFile[] | undefined> {
  const { rows } = record.snapshot!;
  try {
    return (await openPinned(engine, record, pinOfRows(history, record.pin!, rows), rows)).files;
  } catch (error) {
    if (error instanceof DriftlineError) return undefined;
    throw error;
  }
}

/** The node in its likely baseline, and in the run before this one. */
async function earlierProfiles(
  db: Db,
  config: Config,
  record: UnsavedNode,
  last: NodeRecord | null,
): Promise<Profile[]> {
  const pinned = pipelineConfigOf(config, record.pipeline)?.baseline;
  const run = pinned === undefined ? null : await findRun(db, record, pinned);
  const baseline =
    (run && (await nodesOf(db, run)).find(({ name, snapshot }) => name === record.name && snapshot)) ??
    (await earlierNode(db, record, ['good'])) ??
    (await earlierNode(db, record, ['doubtful']));
  return [baseline, last].flatMap((earlier) => earlier?.snapshot?.profile ?? []);
}

/** The pin through which a snapshot's rows are read. */
export function pinOfRows(history: History, pin: TablePin, rows: Snapshot['rows']): TablePin {
  return rows.kept === 'copied' ? { ...pin, files: history.snapshots.pinned(rows.files) } : pin;
}

async function keepRows(
  engine: Engine,
  history: History,
  record: UnsavedNode,
  earlier: NodeRecord | null,
): Promise<Snapshot['rows']> {
  const pin = record.pin!;
  const { snapshot = 'auto' } = record.settings;
  if (snapshot === 'profile') return { kept: 'none' };
  if (snapshot === 'auto' && pin.format === 'delta') return { kept: 'pinned' };
  const known =
    earlier?.pin?.uri === pin.uri && earlier.snapshot?.rows.kept === 'copied' ? earlier.snapshot.rows.files : [];
  return {
    kept: 'copied',
    files: await history.snapshots.add(
      record.uuid,
      await withinRoots(record.roots && [...record.roots, engine.scratchFolder], () => filesOf(engine, pin)),
      known,
      engine.signal,
    ),
  };
}
