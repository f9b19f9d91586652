import { createHash } from 'node:crypto';
import { columnMapping, deletedRows, deltaColumns, storedName } from './log/index.js';
import type { DeltaFile, DeltaHead, DeltaSource } from './log/index.js';
import type { Engine } from '#engine';
import { requireWithinLimit } from '#model';
import { inPathOrder } from '#storage';
import { requireFit, requireValuesFit } from './delta-fit.js';
import { partitionOf, requireValidPartitions } from './delta-partitions.js';
import { pinnedVersion, type DeltaPin } from './delta-pin.js';
import { assumedZoneWarning, settleZone } from './delta-zones.js';
import { fileLabel } from '../../folder/file-label.js';
import { loadDeletedRows } from '../../stored/deleted-rows.js';
import { tableOf } from '../../stored/relation.js';
import { byLayout, inspectFiles } from '../../stored/stored-file.js';
import type { TableFile } from '../../stored/table-plan.js';
import type { Table } from '../../table.js';

export async function openDelta(engine: Engine, pin: DeltaPin): Promise<Table> {
  const { source, files, ...head } = await pinnedVersion(engine, pin);
  return openDeltaFiles(engine, pin, source, head, files);
}

/** A table of these files alone, under a version's schema. No other footer is read. */
export async function openDeltaFiles(
  engine: Engine,
  pin: DeltaPin,
  source: DeltaSource,
  { protocol, metadata }: DeltaHead,
  added: DeltaFile[],
): Promise<Table> {
  requireWithinLimit(pin.uri, 'files', added.length);
  const mapping = columnMapping(pin.uri, protocol, metadata);
  const columns = deltaColumns(pin.uri, metadata, mapping);
  const located = inPathOrder(added).map((file) => ({ ...file, location: source.locate(file.path) }));
  const stored = await inspectFiles(engine, located, (path) => fileLabel(pin, path), {
    nameOf: (element) => storedName(mapping, element.name, element.field_id),
    // Delta's timestamps are microseconds however they are stored.
    int96: { kind: 'timestamp', unit: 'us', zoned: false },
    variantAsStruct: true,
  });
  const doubts = [...byLayout(stored)].flatMap(([layout, group]) => requireFit(pin, group, layout, columns, mapping));

  const partitionColumns = columns.filter((column) => column.partitionKey !== undefined);
  // One file gives other rows under another schema, so the schema is part of its identity.
  const schemaHash = createHash('sha256').update(JSON.stringify(columns)).digest('hex');
  const files = stored.map((file, index): TableFile => ({
    ...file,
    rows: file.rows - (file.vector?.cardinality ?? 0),
    partition: partitionOf(file, partitionColumns),
    vector: file.vector && index,
    identity: JSON.stringify([schemaHash, file.location, file.path, file.vector, file.partitionValues]),
  }));
  for (const column of partitionColumns) await requireValidPartitions(engine, pin.uri, column, files);
  const zones = new Map(partitionColumns.map((column) => [column.name, settleZone(column, files)]));
  const table = tableOf({
    pin,
    columns: columns.map(({ name, type, stored: { name: id, type: idType } }) => ({
      name,
      type,
      ...(mapping !== 'none' && { id: `${pin.tableId} ${id}`, idType }),
      ...(zones.get(name) !== undefined && { writerZone: zones.get(name) }),
    })),
    stored: columns.map((column) => column.stored),
    files,
    deletedRows: stored.some((file) => file.vector)
      ? await loadDeletedRows(engine, stored, ({ vector, rows }) => vector && deletedRows(source, vector, rows))
      : undefined,
  });
  for (const doubt of doubts) await requireValuesFit(engine, table, doubt);
  const assumed = table.columns.filter(({ writerZone }) => writerZone === null);
  return { ...table, warnings: [...table.warnings, ...assumed.map(assumedZoneWarning)] };
}
