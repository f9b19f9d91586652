import { createHash } from 'node:crypto';
import type { Engine } from '#engine';
import { AS_WRITTEN, DriftlineError, pandasIndex, requireWithinLimit, sameType, type TablePin } from '#model';
import { groupBy, type FieldStorage, type PinnedFile } from '#model';
import { inPathOrder } from '#storage';
import { storageOfFile } from '../../stored/file-storage.js';
import { fileLabel } from '../../folder/file-label.js';
import { hivePartition } from '../../folder/hive.js';
import { tableOf } from '../../stored/relation.js';
import type { TableFile, TablePlan } from '../../stored/table-plan.js';
import { byLayout, inspectFiles } from '../../stored/stored-file.js';
import type { Column, Table } from '../../table.js';
import { uniteColumns, type Part } from './unite-columns.js';

export type ParquetPin = TablePin & { files: PinnedFile[] };

/** Unites the files by column name. Where a file has a column, a folder of the same name is ignored. */
export async function openParquet(engine: Engine, pin: ParquetPin): Promise<Table> {
  requireWithinLimit(pin.uri, 'files', pin.files.length);
  const labelOf = (path: string): string => fileLabel(pin, path);
  const stored = await inspectFiles(engine, inPathOrder(pin.files), labelOf, AS_WRITTEN);
  const indexes = stored.map(({ layout, rows, namedRange }) => pandasIndex(layout.fields, rows, namedRange));
  const files = stored.map((file, index): TableFile => {
    const counter = indexes[index]?.counter;
    const has = (name: string): boolean =>
      name === counter?.name || file.layout.fields.some((field) => field.name === name);
    return { ...file, counter, partition: new Map([...hivePartition(file.path)].filter(([name]) => !has(name))) };
  });
  const rowLabels = new Set(indexes.flatMap((index) => index.rowLabels ?? []));
  const { columns, blanks } = await uniteColumns(engine, files, rowLabels, labelOf);
  if (columns.length === 0) {
    throw new DriftlineError('unsupported_parquet', `${pin.uri} has no columns. Check the step that wrote it.`);
  }
  const notes = new Map(indexes.flatMap(({ warnings }) => warnings).map((warning) => [warning.message, warning]));
  const storage: FieldStorage[] = [];
  for (const group of byLayout(stored).values()) {
    for (const [file] of groupBy(group, (one) => one.storageNote ?? one.arrowSchema).values())
      storage.push(...(await storageOfFile(file)));
  }
  const stamps = new Map(pin.files.map(({ path, stamp }) => [path, stamp]));

  function tableWith(typed: Column[]): Table {
    // What a writer may have guessed changes no value that is read.
    const read = typed.map((column) => ({ ...column, blank: undefined, alternative: undefined }));
    // A snapshot's files are named by their content, so two snapshots share those that did not change.
    const schemaHash = createHash('sha256').update(JSON.stringify(read)).digest('hex');
    const identified = files.map((file) => ({
      ...file,
      identity: JSON.stringify([schemaHash, file.location, file.path, stamps.get(file.path)]),
    }));
    const table = tableOf({ pin, columns: typed, stored: typed, files: identified, unread: unreadOf(blanks, typed) });
    return {
      ...table,
      storage,
      warnings: [...table.warnings, ...notes.values()],
      withTypes: (types) => tableWith(typed.map((column, index) => ({ ...column, type: types[index] ?? column.type }))),
    };
  }
  return tableWith(columns);
}

function unreadOf(blanks: Part[], columns: Column[]): TablePlan['unread'] {
  const types = new Map(columns.map(({ name, type }) => [name, type]));
  const unread = new Map<Part['layout'], Set<string>>();
  for (const { layout, name, type } of blanks) {
    if (!sameType(type, types.get(name) ?? type)) unread.set(layout, (unread.get(layout) ?? new Set()).add(name));
  }
  return unread;
}
