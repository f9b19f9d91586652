import { createHash } from 'node:crypto';
import type { Engine } from '#engine';
import type { Problem } from '#model';
import { inPathOrder, resolveLocation } from '#storage';
import { tableOf } from '../../stored/relation.js';
import type { Layout, TableFile } from '../../stored/table-plan.js';
import type { Table } from '../../table.js';
import { pinnedState, type IcebergPin } from './iceberg-pin.js';
import { planScan, type ScanFile } from './metadata/scan-plan.js';
import { schemaOf } from './metadata/schema.js';
import { isAbsolute, type IcebergTable } from './metadata/table-files.js';
import { findDeletions } from './rows/deletes.js';
import { inspect, project } from './rows/projection.js';

export async function openIceberg(engine: Engine, pin: IcebergPin): Promise<Table> {
  const { table, snapshot, schemaId } = await pinnedState(engine, pin);
  const { files } = await planScan(table, snapshot, engine.signal);
  const opened = await openIcebergFiles(engine, pin, table, schemaId, files);
  const { hasDeletions, hasComputedValues } = opened.asStored?.() ?? {};
  return hasDeletions || hasComputedValues ? { ...opened, reader: readerOf(pin, table) } : opened;
}

/** A table of these files alone, under one of the schemas. No other data file is read. */
export async function openIcebergFiles(
  engine: Engine,
  pin: IcebergPin,
  table: IcebergTable,
  schemaId: number,
  scanned: ScanFile[],
): Promise<Table> {
  const columns = schemaOf(table, schemaId);
  const reading = { engine, pin, table, columns };
  const stored = await inspect(reading, inPathOrder(scanned));
  const plan = await project(reading, columns, stored);
  const deletions = await findDeletions(reading, stored);

  // One file gives other rows under another schema or name mapping, so both are part of its identity.
  const schema = JSON.stringify(columns);
  const hashes = new Map<Layout, string>();
  const files = plan.files.map((file, index): TableFile => {
    const { layout, location, path, partition } = file;
    const hash =
      hashes.get(layout) ??
      createHash('sha256')
        .update(schema + JSON.stringify(layout.fields))
        .digest('hex');
    hashes.set(layout, hash);
    const deleted = deletions?.byFile.get(index);
    return {
      ...file,
      rows: file.rows - (deleted?.count ?? 0),
      vector: deleted && index,
      identity: JSON.stringify([hash, location, path, deleted, [...partition]]),
    };
  });
  const opened = tableOf({ ...plan, files, deletedRows: deletions?.rows });
  const left = files.find(({ path, location }) => isAbsolute(path) && location === resolveLocation(table.uri, path));
  return table.isMoved && left ? { ...opened, warnings: [...opened.warnings, leftBehind(table, left)] } : opened;
}

/** Spark's reader follows the recorded paths, and gives only the table and its branches the current schema. */
function readerOf(pin: IcebergPin, { metadata, metadataLocation, isMoved }: IcebergTable): Table['reader'] {
  const { versionId = '', schemaId } = pin;
  if (isMoved || pin.files) return undefined;
  const reader = { format: 'iceberg', location: metadataLocation };
  if (schemaId === (metadata.snapshots.get(versionId)?.schemaId ?? metadata.currentSchemaId))
    return { ...reader, options: { 'snapshot-id': versionId } };
  if (schemaId !== metadata.currentSchemaId) return undefined;
  if (versionId === metadata.currentSnapshotId) return { ...reader, options: {} };
  const [branch] = [...metadata.refs].find(([, { id, isBranch }]) => isBranch && id === versionId) ?? [];
  return branch === undefined ? undefined : { ...reader, options: { branch } };
}

function leftBehind({ uri }: IcebergTable, { path }: TableFile): Problem {
  const message = `The Iceberg table ${uri} was copied or moved. Its files outside its folder, such as ${path}, were not, and are read where they were.`;
  return { code: 'files_not_moved', message };
}
