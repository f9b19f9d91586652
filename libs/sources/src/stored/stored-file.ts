import type { SchemaElement } from 'hyparquet';
import pLimit from 'p-limit';
import { join, literal, readParquet, sql, type Engine, type Sql } from '#engine';
import { groupBy, parquetFields, unwrappedStructs, type DataType, type NonEmpty, type SchemaReading } from '#model';
import { isRemote, type LocalCopy } from '#storage';
import { columnAt } from '../types/engine-type.js';
import { footerFacts } from './footer-facts.js';
import { PartialCopy } from './partial-copy.js';
import { int96AsBytes, plainCopy, readableSchema, variantAsStruct } from './plain-copy.js';
import { decodingError } from './read-error.js';
import type { Layout, StoredFile } from './table-plan.js';

const OPEN_FILES = 16;

/** Reads every footer, and gives the files back in their order. `labelOf` names a file in errors. */
export async function inspectFiles<File extends { path: string; location: string }>(
  engine: Engine,
  files: File[],
  labelOf: (path: string) => string,
  reading: SchemaReading,
): Promise<(File & StoredFile)[]> {
  const layouts = new Map<string, Layout>();
  const limit = pLimit(OPEN_FILES);
  async function inspect(file: File): Promise<File & StoredFile> {
    engine.signal?.throwIfAborted();
    const label = labelOf(file.path);
    const { schema, schemaText, calendar, stamp, ...facts } = await footerFacts(engine, file.location, label);
    const key = calendar ? JSON.stringify(calendar) + schemaText : schemaText;
    const layout = layouts.get(key) ?? {
      schema,
      fields: parquetFields(schema, label, reading),
      int96: 'timestamp',
      calendar,
    };
    layouts.set(key, layout);
    const copy = engine.localCopy(file.location, { bytes: facts.bytes, stamp });
    const version = { location: file.location, bytes: facts.bytes, stamp };
    const partialCopy = isRemote(file.location) ? PartialCopy.of(engine, version, copy) : undefined;
    return { ...file, source: copy.path, copy, partialCopy, ...facts, layout };
  }
  // The first fault in the table's order, so that the message is the same on every run.
  const stored = (await Promise.allSettled(files.map((file) => limit(inspect, file)))).map((outcome) => {
    if (outcome.status === 'rejected') throw outcome.reason;
    return outcome.value;
  });
  for (const [layout, group] of byLayout(stored)) await makeExact(engine, layout, group, labelOf, reading);
  return stored;
}

export function byLayout<File extends StoredFile>(files: File[]): Map<Layout, NonEmpty<File>> {
  return groupBy(files, ({ layout }) => layout);
}

/** The files' rows. Aliasing by position hides the stored names, which could shadow `file_row_number`. */
export function scan(
  files: StoredFile[],
  { fields, int96 }: Layout,
  partOf?: (file: StoredFile) => Pick<LocalCopy, 'path' | 'fetch'> | undefined,
): Sql {
  const sources = files.map((file) => partOf?.(file) ?? file.copy ?? file.source);
  const options = int96 === 'timestamp_ns' ? [sql`int96_as = 'timestamp_ns'`] : [];
  return sql`${readParquet(sources, options)} stored(${join(fields.map((_, index) => columnAt(index)))})`;
}

/** Points each file that DuckDB would not read exactly to a plain copy. */
async function makeExact(
  engine: Engine,
  layout: Layout,
  files: StoredFile[],
  labelOf: (path: string) => string,
  reading: SchemaReading,
): Promise<void> {
  const readable = readableSchema(reading.variantAsStruct ? layout.schema.map(variantAsStruct) : layout.schema);
  const copy = async (file: StoredFile, schema: SchemaElement[]): Promise<void> => {
    file.source = await plainCopy(engine, file.location, labelOf(file.path), schema);
    file.copy = file.partialCopy = undefined;
  };
  if (readable.some((element, index) => element !== layout.schema[index])) {
    for (const file of files) await copy(file, readable);
  }

  // Nanoseconds hold nearly every INT96, and the rest read as infinite. `int96_as = 'struct'` would hold more, but
  // in DuckDB 2.0.0 a negative Julian day then brings the whole database down.
  const overflows = layout.fields.flatMap(({ type }, index) => anyInfinite(columnAt(index), type));
  if (overflows.length === 0) return;
  layout.int96 = 'timestamp_ns';
  const query = sql`select distinct file_index::integer as index from ${scan(files, layout)}
    where ${join(overflows, sql` or `)}`;
  const found = await engine.rows<{ index: number }>(query).catch((error: unknown) => {
    throw decodingError([{ files, labelOf }], error);
  });
  const indexes = new Set(found.map(({ index }) => index));
  const asBytes: Layout = { ...layout, int96: 'bytes' };
  for (const file of files.filter((_, index) => indexes.has(index))) {
    await copy(file, readable.map(int96AsBytes));
    file.layout = asBytes;
  }
}

/** One condition for each INT96 within a value. */
function anyInfinite(value: Sql, type: DataType): Sql[] {
  const within = (list: Sql, element: DataType): Sql[] =>
    anyInfinite(sql`item`, element).map((test) => sql`list_bool_or(list_transform(${list}, lambda item: ${test}))`);
  switch (type.kind) {
    case 'timestamp':
      return type.wide ? [sql`isinf(${value})`] : [];
    case 'list':
      return within(value, type.element);
    case 'map':
      return [...within(sql`map_keys(${value})`, type.key), ...within(sql`map_values(${value})`, type.value)];
    case 'struct':
      return type.fields.flatMap((field, index) =>
        anyInfinite(
          unwrappedStructs.has(type) ? value : sql`struct_extract_at(${value}, ${literal(index + 1)})`,
          field.type,
        ),
      );
    default:
      return [];
  }
}
