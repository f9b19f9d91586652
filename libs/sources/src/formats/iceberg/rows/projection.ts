import { z } from 'zod';
import { join, sql, type Engine, type Sql } from '#engine';
import { DriftlineError, isNested, messageOf, partsOf, typeName, type DataType, type TablePin } from '#model';
import { fileLabel } from '../../../folder/file-label.js';
import { byLayout, inspectFiles } from '../../../stored/stored-file.js';
import type { Layout, StoredFile, TableFile, TablePlan } from '../../../stored/table-plan.js';
import { widen } from '../../../types/widen.js';
import { corruptObject, unsupportedFeature } from '../metadata/errors.js';
import type { ManifestEntry } from '../metadata/manifests.js';
import { columnOf, pathTo, storedName, type IcebergField } from '../metadata/schema.js';
import type { IcebergTable } from '../metadata/table-files.js';
import { constantOf, defaultOf, defaultText, partitionText } from './values.js';

/** What is being read, and by whom. */
export interface Reading {
  engine: Engine;
  pin: TablePin;
  table: IcebergTable;
  /** Of the schema under which it is read. */
  columns: IcebergField[];
}

/** A Parquet file whose layout knows each field by its id. */
export interface Inspected<Entry = ManifestEntry> extends StoredFile {
  entry: Entry;
}

interface Mapped {
  'field-id'?: number | null;
  names: string[];
  fields?: Mapped[] | null;
}
const NameMapping: z.ZodType<Mapped[]> = z.lazy(() =>
  z.array(z.object({ 'field-id': z.int().nullish(), names: z.array(z.string()), fields: NameMapping.nullish() })),
);
const MAPPING = 'schema.name-mapping.default';

/** Reads the footers of data files or delete files, and keeps their order. */
export async function inspect<Entry extends ManifestEntry>(
  { engine, pin, table }: Reading,
  entries: Entry[],
): Promise<Inspected<Entry>[]> {
  const located = [];
  for (const entry of entries) {
    const path = table.pathOf(entry.recorded);
    located.push({ entry, path, location: await table.locate(path) });
  }
  const files = await inspectFiles(engine, located, (path) => fileLabel(pin, path), {
    nameOf: (element) => storedName(element.field_id, element.name),
    int96: { kind: 'timestamp', unit: 'us', zoned: false },
    variantAsStruct: true,
  });
  for (const [layout, [file]] of byLayout(files)) {
    const mapping = nameMapping(table);
    if (mapping) applyMapping({ kind: 'struct', fields: layout.fields }, mapping);
    else if (!hasIds(layout)) {
      const message = `${fileLabel(pin, file.path)} has no field ids, and its Iceberg table has no name mapping. Set the table's property ${MAPPING}.`;
      throw new DriftlineError('schema_conflict', message);
    }
  }
  return files;
}

const hasIds = ({ schema }: Layout): boolean => schema.slice(1).some((element) => element.field_id !== undefined);

function nameMapping({ metadata, metadataLocation }: IcebergTable): Mapped[] | undefined {
  const json = metadata.properties[MAPPING];
  try {
    return json === undefined ? undefined : NameMapping.parse(JSON.parse(json));
  } catch (cause) {
    throw corruptObject(metadataLocation, `its property ${MAPPING} is not valid`, cause);
  }
}

/** Renames in place, since other modules know a layout's types by their identity. */
function applyMapping(type: DataType, mapping: Mapped[]): void {
  const byName = new Map<string, Mapped>();
  for (const one of mapping) {
    for (const name of one.names) byName.set(type.kind === 'struct' ? storedName(undefined, name) : name, one);
    if (typeof one['field-id'] === 'number') byName.set(storedName(one['field-id']), one);
  }
  const parts = partsOf(type);
  const taken = new Set(parts.map(({ name }) => name));
  for (const [at, part] of parts.entries()) {
    // Writers call a list's element by several names.
    const mapped = byName.get(part.name) ?? (type.kind === 'struct' ? undefined : mapping[at]);
    applyMapping(part.type, mapped?.fields ?? []);
    const id = mapped?.['field-id'];
    if (typeof id !== 'number' || taken.has(storedName(id))) continue;
    part.name = storedName(id);
    taken.add(part.name);
  }
}

/** How to read these columns from these files. The spec's "Column Projection". */
export async function project(reading: Reading, columns: IcebergField[], files: Inspected[]): Promise<TablePlan> {
  const { pin, table } = reading;
  const invalid = (field: IcebergField) => (): Error =>
    corruptObject(
      table.metadataLocation,
      `a default or a partition value of "${field.name}" is not a ${typeName(field.type)}`,
    );
  const defaults = new Map<string, Sql>();
  const constants = new Map<IcebergField, Map<string, Sql>>();
  const layouts = new Map<Layout, Map<number, ReturnType<typeof planLayout>>>();

  /** Files of one layout and spec have the same columns in their rows, and the same others as constants. */
  function planLayout({ layout, path, entry }: Inspected): { layout: Layout; absent: [IcebergField, number][] } {
    const spec = table.metadata.specs.get(entry.specId)!;
    const placeOf = (field: IcebergField): number =>
      spec.findIndex(({ transform, sourceId }) => transform === 'identity' && sourceId === field.id);
    const label = fileLabel(pin, path);
    function visit(field: IcebergField, stored: DataType | undefined): void {
      if (stored && stored.kind !== 'null') {
        requireFit(table.uri, label, field, stored);
        const parts = partsOf(stored);
        for (const [at, part] of field.parts.entries()) {
          visit(
            part,
            (stored.kind === 'struct' ? parts.find(({ name }) => name === part.stored.name) : parts[at])?.type,
          );
        }
      } else if (!stored) {
        if (spec.some(({ transform, sourceId = -1 }) => transform === 'identity' && pathTo([field], sourceId))) {
          throw unsupportedFeature(table.uri, `a partition by a nested field in "${field.name}", which ${label} lacks`);
        }
        if (field.initial !== null) defaults.set(field.stored.name, defaultOf(field, field.initial, invalid(field)));
      }
    }
    const types = new Map(layout.fields.map(({ name, type }) => [name, type]));
    const absent: [IcebergField, number][] = [];
    for (const column of columns) {
      const [stored, place] = [types.get(column.stored.name), placeOf(column)];
      // A partition's value comes before a column that only the name mapping finds.
      const isConstant = stored ? place >= 0 && !hasIds(layout) : place >= 0 || column.initial !== null;
      if (isConstant && !isNested(column.type)) absent.push([column, place]);
      else visit(column, stored);
    }
    return { layout: absent.length > 0 ? { ...layout } : layout, absent };
  }

  const planned = files.map((file): TableFile => {
    const bySpec = layouts.get(file.layout) ?? new Map<number, ReturnType<typeof planLayout>>();
    const plan = bySpec.get(file.entry.specId) ?? planLayout(file);
    layouts.set(file.layout, bySpec.set(file.entry.specId, plan));
    const partition = new Map<string, string | null>();
    for (const [column, place] of plan.absent) {
      const text = place < 0 ? defaultText(column.initial) : partitionText(file.entry.partition[place]!, column.type);
      if (text === undefined) throw invalid(column)();
      partition.set(column.name, text);
      const texts = constants.get(column) ?? new Map<string, Sql>();
      if (text !== null && !texts.has(text)) constants.set(column, texts.set(text, constantOf(text, column.type)));
    }
    return { ...file, layout: plan.layout, partition };
  });
  for (const [column, texts] of constants) await requireValid(reading, [...texts.values()], invalid(column));
  for (const [name, value] of defaults) {
    const field = pathTo(columns, Number(name.replace(/\D+/, '')))!.at(-1)!;
    await requireValid(reading, [value], invalid(field));
  }
  return {
    pin,
    columns: columns.map((column) => columnOf(table, column)),
    stored: columns.map(({ stored }) => stored),
    files: planned,
    ...(defaults.size > 0 && { defaults }),
    ...([...constants.keys()].some(({ type }) => type.kind === 'binary') && { partitionValue: constantOf }),
  };
}

async function requireValid({ engine }: Reading, values: Sql[], invalid: () => Error): Promise<void> {
  await engine.run(sql`select hash([${join(values)}])`).catch((error: unknown) => {
    throw /^(Conversion|Invalid Input|Parser) Error/.test(messageOf(error)) ? invalid() : error;
  });
}

/** Other ways in which writers store a type, as `stored as declared`. */
const SPELLINGS = new Set([
  'timestamp as timestamp',
  'time as time',
  'text as binary',
  'binary as text',
  'binary as uuid',
  'binary as geometry',
]);

/** Refuses a stored type that is neither the field's nor a narrower one. Its parts are for the caller to check. */
function requireFit(uri: string, label: string, { name, type, parts }: IcebergField, stored: DataType): void {
  if (isNested(type) && type.kind === stored.kind) {
    if (parts.length > 0) return;
    const names = partsOf(stored).map((part) => part.name);
    if (names.sort().join() === '.metadata,.value') return;
    throw unsupportedFeature(uri, `a shredded variant ("${name}" in ${label})`);
  }
  const common = widen(stored, type);
  if (SPELLINGS.has(`${stored.kind} as ${type.kind}`) || (common && typeName(common) === typeName(type))) return;
  if (stored.kind === 'date' && type.kind === 'timestamp' && !type.zoned) return;
  const message = `The column "${name}" is ${typeName(stored)} in ${label}, which cannot be read as the Iceberg table's ${typeName(type)}. Write the file again.`;
  throw new DriftlineError('schema_conflict', message);
}
