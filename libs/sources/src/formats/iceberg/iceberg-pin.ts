import pLimit from 'p-limit';
import type { Engine } from '#engine';
import { codeOf, DriftlineError, groupBy, type PinnedFile, type TablePin } from '#model';
import { exists, joinLocation, parentOf, resolveLocation, statObject } from '#storage';
import { entryOf } from '../../catalogs/named-tables.js';
import { tableNotFound } from '../../missing-table.js';
import type { VersionChoice } from '../../reference.js';
import { missingObject } from './metadata/errors.js';
import {
  loadTable,
  METADATA_FILE,
  METADATA_FOLDER,
  metadataFiles,
  unlessUnreadable,
} from './metadata/metadata-files.js';
import { deletesOf, OPEN_FILES, planScan } from './metadata/scan-plan.js';
import { copiedTable, tableAt, type IcebergTable } from './metadata/table-files.js';
import type { Snapshot, TableMetadata } from './metadata/table-metadata.js';

/** `versionId` is the snapshot's id. A table that has no snapshot yet has none, and the `version` 0. */
export type IcebergPin = TablePin & {
  tableId: string;
  version: number;
  /** A schema can change without a new snapshot. */
  schemaId: number;
  /** The metadata file that the user named. Once it is gone, any other that has the snapshot will do. */
  metadata?: string;
};

/** A snapshot and the schema that it is read under. */
export interface IcebergState {
  snapshot: Snapshot | undefined;
  schemaId: number;
}

export function pinIceberg(table: IcebergTable, choice: VersionChoice): IcebergPin {
  return pinOf(table, chosenState(table, choice));
}

export function pinOf(table: IcebergTable, { snapshot, schemaId }: IcebergState): IcebergPin {
  return {
    format: 'iceberg',
    uri: table.uri,
    tableId: table.metadata.tableId,
    version: snapshot ? orderOf(snapshot) : 0,
    ...(snapshot && { versionId: snapshot.id }),
    schemaId,
    ...(table.isNamed && { metadata: table.metadataLocation }),
  };
}

/** Format version 1 has only times. An upgraded table's sequence numbers come after all of them. */
export const orderOf = ({ sequence, timeMs }: Snapshot): number => (sequence > 0 ? 2 ** 48 + sequence : timeMs);

/** As in Spark, the table and its branches have the current schema, and any other snapshot has that of its time. */
export function chosenState({ uri, metadata }: IcebergTable, choice: VersionChoice): IcebergState {
  const { snapshots, currentSnapshotId, currentSchemaId } = metadata;
  const current = { snapshot: snapshots.get(currentSnapshotId ?? ''), schemaId: currentSchemaId };
  function stateOf(id: string | undefined, wanted: string): IcebergState {
    const snapshot = snapshots.get(id ?? '');
    if (snapshot) return { snapshot, schemaId: snapshot.schemaId ?? currentSchemaId };
    const message = `The Iceberg table ${uri} has no ${wanted}. "driftline log" lists the snapshots that have not expired.`;
    throw new DriftlineError('iceberg_snapshot_not_found', message);
  }
  switch (choice.by) {
    case 'number':
      return choice.digits === '0' && !current.snapshot ? current : stateOf(choice.digits, `snapshot ${choice.digits}`);
    case 'name': {
      if (choice.name === 'main') return current;
      const ref = metadata.refs.get(choice.name);
      const state = stateOf(ref?.id, `branch or tag "${choice.name}"`);
      return ref?.isBranch ? { ...state, schemaId: currentSchemaId } : state;
    }
    case 'stepsBack':
      if (choice.steps === 0) return current;
      return stateOf(historyOf(metadata)[choice.steps]?.id, `snapshot ${choice.steps} before its current one`);
    default: {
      const then = historyOf(metadata).find(({ timeMs }) => timeMs <= choice.timeMs);
      return stateOf(then?.id, `snapshot from ${new Date(choice.timeMs).toISOString()} or before`);
    }
  }
}

/** The snapshots that have been the current one, and since when, newest first. After a rollback one comes twice. */
export function historyOf({ snapshotLog, snapshots, currentSnapshotId }: TableMetadata): TableMetadata['snapshotLog'] {
  const logged = snapshotLog.at(-1)?.id === currentSnapshotId ? snapshotLog : [];
  const history = logged.filter(({ id }, at) => id !== logged[at - 1]?.id).reverse();
  if (history.length > 0) return history;
  // The log is optional.
  const seen = new Set<Snapshot>();
  for (let one = snapshots.get(currentSnapshotId ?? ''); one && !seen.has(one); one = snapshots.get(one.parentId ?? ''))
    seen.add(one);
  return [...seen];
}

/** The state that a pin names, in a metadata file of the table that was pinned. */
export async function pinnedState(engine: Engine, pin: IcebergPin): Promise<IcebergState & { table: IcebergTable }> {
  let isReplaced: boolean | undefined;
  for await (const table of tablesFor(engine, pin)) {
    const { tableId, snapshots, schemas } = table.metadata;
    isReplaced = (isReplaced ?? true) && tableId !== pin.tableId;
    const snapshot = snapshots.get(pin.versionId ?? '');
    if (tableId === pin.tableId && schemas.has(pin.schemaId) && (snapshot || pin.versionId === undefined)) {
      return { table, snapshot, schemaId: pin.schemaId };
    }
  }
  if (isReplaced === undefined && !(await exists(pin.uri))) throw tableNotFound(pin.uri);
  const advice = 'Set "snapshot: copy" to keep the rows of such a table.';
  if (isReplaced === false) {
    const message = `The snapshot ${pin.versionId ?? 0} of the Iceberg table ${pin.uri} has expired. ${advice}`;
    throw new DriftlineError('snapshot_expired', message);
  }
  const message = `The Iceberg table at ${pin.uri} was dropped and written anew, so the earlier one's snapshots are gone. ${advice}`;
  throw new DriftlineError('table_replaced', message);
}

const MOST_TRIED = 16;

/** Where to look for a pin's snapshot. It never changes, so any metadata file that lists it will do. */
async function* tablesFor(engine: Engine, pin: IcebergPin): AsyncGenerator<IcebergTable> {
  const { uri, files, metadata } = pin;
  if (files) {
    const copy = files.find(({ path }) => METADATA_FILE.test(path));
    if (copy) yield copiedTable(uri, files, copy);
    return;
  }
  const entry = await entryOf(engine, pin);
  if (entry?.metadata) return yield loadTable(entry.location, entry);
  // The file that was named, or else the folder's current one, where that can still be told.
  const first = await loadTable(metadata ?? uri).catch((error: unknown) => {
    if (!['ambiguous_table', 'table_not_found'].includes(codeOf(error) ?? '')) throw error;
    return undefined;
  });
  if (first) return yield first;
  const listed = await metadataFiles(metadata === undefined ? joinLocation(uri, METADATA_FOLDER) : parentOf(metadata));
  for (const series of groupBy(listed, ({ naming }) => naming).values()) {
    // Behind a catalog's highest number may lie a commit that it refused, or a table that had the folder before.
    for (const { location } of series.slice(0, series[0].naming === 'counter' ? 1 : MOST_TRIED)) {
      const table = await tableAt(location, uri).catch(unlessUnreadable);
      if (table) yield table;
    }
  }
}

export async function icebergFiles(engine: Engine, pin: IcebergPin): Promise<PinnedFile[]> {
  const { table, snapshot } = await pinnedState(engine, pin);
  const { manifests, files } = await planScan(table, snapshot, engine.signal);
  const entries = [
    ...manifests,
    ...files,
    ...deletesOf(files, 'positionDeletes'),
    ...deletesOf(files, 'equalityDeletes'),
  ];
  const recorded = [snapshot?.manifests ?? [], entries.map((entry) => entry.recorded)].flat();
  async function pinned(path: string, location: string): Promise<PinnedFile> {
    const info = await statObject(location);
    if (!info) throw missingObject(resolveLocation(pin.uri, path));
    return { path, location, bytes: info.bytes, stamp: info.stamp };
  }
  const paths = new Set(recorded.map((path) => table.pathOf(path)));
  return [
    await pinned(table.metadataLocation, table.metadataLocation),
    ...(await pLimit(OPEN_FILES).map(paths, async (path) => pinned(path, await table.locate(path)))),
  ];
}
