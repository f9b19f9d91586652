import { sideOf } from '#diff';
import type { Engine } from '#engine';
import { engineFor } from '#engines';
import { assertStillPinned, earlierNode, type PinnedNode, type Snapshot, type UnpinnedNode } from '#history';
import { DriftlineError, problemOf } from '#model';
import { withinRoots } from '#storage';
import { filesOf, pinTable, sourceOf, withBlanksTyped } from '#sources';
import type { Context } from '../context.js';
import { keepRows, openPinned } from './kept-rows.js';
import type { PlannedNode } from '../intake/plan-run.js';
import { heirsIn } from '../masks/carried-masks.js';
import { groupKeyOf } from '../names/node-key.js';
import { profileSnapshot } from './profile-snapshot.js';
import { restateBaseline } from './restate-baseline.js';

/** A table that cannot be pinned is its node's error. One outside the roots refuses the whole run. */
export async function pinNode(engine: Engine, planned: PlannedNode): Promise<UnpinnedNode | PinnedNode> {
  const { baseFolder, reference: table, scheduled, ...record } = planned;
  const { version, status } = record.node;
  if (table === undefined || status !== 'success' || record.error) return record;
  try {
    return await withinRoots(record.roots, async () => {
      const pin = await pinTable(engine, table, { baseFolder, version, stamped: scheduled });
      if (record.roots && sourceOf(pin).rowsIn !== 'database') await filesOf(engine, pin);
      return { ...record, pin };
    });
  } catch (error) {
    if (!(error instanceof DriftlineError) || error.code === 'outside_roots') throw error;
    // A view is no fault of its node, which is then compared as any other whose relation has no table.
    if (error.code === 'table_is_view' && record.node.relation !== undefined)
      return { ...record, node: { ...record.node, table: undefined } };
    return { ...record, error: problemOf(error) };
  }
}

/** Keeps the pinned rows as the node's settings say, and profiles them. */
export async function snapshotNode(engine: Engine, context: Context, record: PinnedNode): Promise<Snapshot> {
  const { history } = context;
  const { key } = record.settings;
  const { pin } = record;
  const last = await history.read((db) => earlierNode(db, record, ['good', 'doubtful', 'failing']));
  const heirsOf = await heirsIn(context, record);
  const keeping = keepRows(engine, history, record, last);
  // Copies that have just been taken are whole, and leased.
  const opening = keeping.then((kept) =>
    openPinned(
      engine,
      record,
      kept.kept === 'copied' ? { ...pin, files: history.snapshots.pinned(kept.files) } : pin,
      kept,
    ),
  );
  const typed = opening.then((table) => withBlanksTyped(table, last?.snapshot?.profile.columns ?? []));
  const profiling = profileSnapshot(engine, context, record, last, typed, heirsOf);
  await Promise.allSettled([typed, profiling]);
  const rows = await keeping;
  // A copy cannot change while it is read. Parquet files in place can, and the failure would look like corruption.
  if (rows.kept === 'none' && pin.files) await assertStillPinned(pin.files);
  const [table, { profile, tally }] = [await opening, await profiling];
  const seen = table.inPlace ? { ...table, rows: profile.rows, columns: profile.columns } : table;
  const side = { ...sideOf(seen), uri: record.node.table ?? pin.uri };
  const groupKey = await groupKeyOf(record, last);
  const heirs = heirsOf(profile.columns);
  const restated = await restateBaseline(engine, context, record, profile);
  // Other formats take their types from the table that they are compared with, and another engine has its own equality.
  const isUnique =
    profile.repeatedKeys === 0 && sourceOf(pin).rowsIn === 'columnar' && engineFor(record.settings).isLocal;
  return {
    side,
    profile: { ...profile, ...(restated && { restated }) },
    ...(tally && { tally }),
    ...(isUnique && { uniqueKey: key }),
    ...(groupKey && { groupKey }),
    ...(heirs.length > 0 && { heirs }),
    rows,
  };
}
