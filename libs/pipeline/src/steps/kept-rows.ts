import type { Engine } from '#engine';
import { engineFor } from '#engines';
import type { History, NodeRecord, PinnedNode, Snapshot, SnapshottedNode, UnsavedNode } from '#history';
import { DriftlineError, type TablePin, type TableSettings } from '#model';
import { withinRoots } from '#storage';
import { describeTable, sourceOf, filesOf, withNullMarkers, type Table } from '#sources';
import { readCopies } from '../differences/read-copies.js';

/** Keeps the pinned rows as the node's settings say. Copies are leased to the node's uuid. */
export async function keepRows(
  engine: Engine,
  history: History,
  record: PinnedNode,
  earlier: NodeRecord | null,
): Promise<Snapshot['rows']> {
  const { pin } = record;
  const { snapshot = 'auto' } = record.settings;
  if (snapshot === 'profile') return { kept: 'none' };
  if (snapshot === 'auto' && sourceOf(pin).keeps === 'pin') return { kept: 'pinned' };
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

/** The pin through which a snapshot's rows are read while `engine` is open, by the engine that `settings` name. */
export async function pinOfRows(
  engine: Engine,
  history: History,
  record: SnapshottedNode,
  settings: TableSettings = record.settings,
): Promise<TablePin> {
  const { pin, snapshot } = record;
  if (snapshot.rows.kept !== 'copied') return pin;
  const isElsewhere = !engineFor(settings).isLocal;
  return { ...pin, files: await readCopies(engine, history.snapshots, pin, snapshot.rows.files, isElsewhere) };
}

/** A snapshot's rows, as a table. */
export async function openKept(engine: Engine, history: History, record: SnapshottedNode): Promise<Table> {
  return openPinned(engine, record, await pinOfRows(engine, history, record), record.snapshot.rows);
}

/**
 * Opens rows that are still in the user's table within the node's roots, as a log may have been rewritten since. A
 * server's table is left `inPlace`, and is scanned only if it is to be `counted`.
 */
export function openPinned(
  engine: Engine,
  { roots, settings }: UnsavedNode,
  pin: TablePin,
  rows: Snapshot['rows'],
  counted: boolean = false,
): Promise<Table> {
  return withinRoots(roots && rows.kept !== 'copied' ? [...roots, engine.scratchFolder] : null, () =>
    describeTable(engine, withNullMarkers(pin, settings.nulls), counted),
  );
}

/** A node's table before its snapshot is taken. Undefined where it cannot be opened, which the snapshot will report. */
export async function openUnread(engine: Engine, record: UnsavedNode): Promise<Table | undefined> {
  try {
    return record.pin ? await openPinned(engine, record, record.pin, { kept: 'none' }, true) : undefined;
  } catch (error) {
    if (error instanceof DriftlineError && !engine.signal?.aborted) return undefined;
    throw error;
  }
}
