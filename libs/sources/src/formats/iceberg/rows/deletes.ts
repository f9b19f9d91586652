import { join, literal, sql, value, type Sql } from '#engine';
import { groupBy, messageOf, type DataType } from '#model';
import { readRange, statObject } from '#storage';
import { fileLabel } from '../../../folder/file-label.js';
import { decodeBitmap, loadDeletedRows, unframed } from '../../../stored/deleted-rows.js';
import { readError } from '../../../stored/read-error.js';
import { fileAt, rowAt, tableOf } from '../../../stored/relation.js';
import type { Table } from '../../../table.js';
import { columnAt } from '../../../types/engine-type.js';
import { corruptObject, missingObject, unsupportedFeature } from '../metadata/errors.js';
import { DELETED_PATH_ID, DELETED_POSITION_ID, type ManifestEntry } from '../metadata/manifests.js';
import { deletesOf, isGlobal, partitionKey, type ScanFile } from '../metadata/scan-plan.js';
import { lastPathTo, pathTo, storedName, type IcebergField } from '../metadata/schema.js';
import { inspect, project, type Inspected, type Reading } from './projection.js';

type DataFile = Inspected<ScanFile>;

export interface Deletions {
  /** A table of (`vector`, `row_index`) with no row twice, in which `vector` is a file's place among those given. */
  rows: Sql;
  /** By that place. The `digest` tells one set of rows from another, whichever delete files named them. */
  byFile: Map<number, { count: number; digest: string }>;
}

/** Every row that a deletion vector, a position delete or an equality delete removes. Undefined where none does. */
export async function findDeletions(reading: Reading, files: DataFile[]): Promise<Deletions | undefined> {
  const { engine, pin } = reading;
  const entries = files.map(({ entry }) => entry);
  const [positions, equalities] = [deletesOf(entries, 'positionDeletes'), deletesOf(entries, 'equalityDeletes')];
  if (positions.length + equalities.length === 0) return undefined;

  const found: Found[] = [];
  const listed = positions.filter(({ blob }) => !blob);
  if (listed.length > 0) found.push(await byPosition(reading, files, listed));
  const kinds = groupBy(equalities, (entry) => `${isGlobal(reading.table, entry)} ${entry.equalityIds.join()}`);
  for (const deletes of kinds.values()) found.push(await byEquality(reading, files, deletes));
  const vectors = await loadDeletedRows(engine, files, ({ entry, rows }) => {
    const vector = entry.positionDeletes.find(({ blob }) => blob);
    return vector && vectorRows(reading, vector, rows);
  });
  const rows = found.length > 0 ? engine.uniqueName('deleted_rows') : vectors;
  if (found.length > 0) {
    const all = join([sql`from ${vectors}`, ...found.map(({ query }) => query)], sql` union all `);
    await engine.run(sql`create table ${rows} as select distinct * from (${all})`).catch((error: unknown) => {
      throw readError(
        found.flatMap(({ tables }) => tables),
        error,
      );
    });
    await engine.run(sql`drop table ${vectors}`);
  }

  const sums = await engine.rows<{ vector: number; count: string; digest: string; least: string; most: string }>(sql`
    select vector, count(*) as count, sum(hash(row_index))::varchar as digest,
      min(coalesce(row_index, -1)) as least, max(row_index) as most
    from ${rows} group by vector order by vector`);
  for (const { vector, least, most } of sums) {
    const file = files[vector]!;
    if (Number(least) >= 0 && Number(most) < file.rows) continue;
    const deletes = reading.table.pathOf(file.entry.positionDeletes[0]!.recorded);
    throw corruptObject(
      fileLabel(pin, deletes),
      `it or another delete file names a row that ${file.path} does not have`,
    );
  }
  const byFile = new Map(sums.map(({ vector, count, digest }) => [vector, { count: Number(count), digest }]));
  return byFile.size > 0 ? { rows, byFile } : undefined;
}

/** A query of (`vector`, `row_index`), and the tables that it reads. */
interface Found {
  query: Sql;
  tables: Table[];
}

/** Puffin's "deletion-vector-v1". The manifest says where the blob lies, so the file's footer is not read. */
async function vectorRows({ pin, table }: Reading, entry: ManifestEntry, rows: number): Promise<Uint32Array> {
  const path = table.pathOf(entry.recorded);
  const [label, location, { offset, length }] = [fileLabel(pin, path), await table.locate(path), entry.blob!];
  const info = await statObject(location);
  if (!info) throw missingObject(label);
  if (offset + length > info.bytes) throw corruptObject(label, 'it is cut short');
  if (entry.rows > rows) throw corruptObject(label, 'a deletion vector reaches past its data file');
  const data = unframed(await readRange(location, offset, length));
  if (!data) throw corruptObject(label, "a deletion vector's size or checksum is wrong");
  return decodeBitmap(data, entry.rows).catch((cause: unknown) => {
    throw corruptObject(label, `a deletion vector cannot be decoded (${messageOf(cause)})`, cause);
  });
}

async function byPosition(reading: Reading, files: DataFile[], entries: ManifestEntry[]): Promise<Found> {
  const columns = [
    fieldOf(DELETED_PATH_ID, 'file_path', { kind: 'text' }),
    fieldOf(DELETED_POSITION_ID, 'pos', { kind: 'integer', bits: 64, signed: true }),
  ];
  const deletes = await deleteTable(reading, columns, entries);
  const targets = [...files.entries()].filter(([, { entry }]) => entry.positionDeletes.some(({ blob }) => !blob));
  const query = sql`
    select data.vector::integer, deletes.c1
    from ${deletes.relation({ address: true })} deletes
    join ${factsOf(entries, () => 0)} delete_files on delete_files.place = ${fileAt(sql`deletes.address`)}
    join (
      select unnest(${listOf(targets.map(([place]) => place))}) as vector,
        unnest(${listOf(targets.map(([, { entry }]) => entry.sequence))}) as sequence,
        unnest(${value(targets.map(([, { entry }]) => entry.recorded))}) as path
    ) data on data.path = deletes.c0 and data.sequence <= delete_files.sequence`;
  return { query, tables: [deletes] };
}

/** For delete files with the same columns, of which all or none are global. */
async function byEquality(reading: Reading, files: DataFile[], entries: ManifestEntry[]): Promise<Found> {
  const { table } = reading;
  const keys = [...new Set(entries[0]!.equalityIds)].map((id) => keyOf(reading, id));
  const columns = keys.map(({ column }) => column);
  const deletes = await deleteTable(reading, columns, entries);
  const wanted = new Set(entries);
  const lists = new Set(files.map(({ entry }) => entry.equalityDeletes));
  const touched = new Set([...lists].filter((list) => list.some((entry) => wanted.has(entry))));
  const targets = [...files.entries()].filter(([, { entry }]) => touched.has(entry.equalityDeletes));
  const data = tableOf(
    await project(
      reading,
      columns,
      targets.map(([, file]) => file),
    ),
  );

  const scopes = new Map<string, number>();
  function scopeOf(entry: ManifestEntry): number {
    const key = isGlobal(table, entries[0]!) ? '' : partitionKey(entry);
    return scopes.get(key) ?? scopes.set(key, scopes.size).size - 1;
  }
  const leaves = keys.map(({ depth }, at) => {
    let leaf = columnAt(at);
    for (let level = 1; level < depth; level++) leaf = sql`struct_extract_at(${leaf}, 1)`;
    return sql`${leaf} as ${columnAt(at)}`;
  });
  const keyed = (rows: Table, of: ManifestEntry[]): Sql => sql`(
    select ${join(leaves)}, address, place, scope, sequence
    from ${rows.relation({ address: true })} join ${factsOf(of, scopeOf)} on place = ${fileAt(sql`address`)})`;
  const names = keys.map((_, at) => columnAt(at));
  const query = sql`
    select places.vector::integer, ${rowAt(sql`data.address`)}
    from ${keyed(
      data,
      targets.map(([, { entry }]) => entry),
    )} data
    join (select ${join(names)}, scope, max(sequence) as sequence from ${keyed(deletes, entries)} group by all) deletes
      on data.scope = deletes.scope and data.sequence < deletes.sequence
      and ${join(
        names.map((name) => sql`data.${name} is not distinct from deletes.${name}`),
        sql` and `,
      )}
    join (
      select unnest(${listOf([...targets.keys()])}) as place, unnest(${listOf(targets.map(([place]) => place))}) as vector
    ) places on places.place = data.place`;
  return { query, tables: [data, deletes] };
}

/** The column that holds a key, cut down to the way to it. The key may since have been dropped. */
function keyOf({ table, columns }: Reading, id: number): { column: IcebergField; depth: number } {
  // `CREATE OR REPLACE` keeps a name's id under any new type, so a later schema is only the second choice.
  const path = pathTo(columns, id) ?? lastPathTo(table, id);
  if (!path)
    throw corruptObject(table.metadataLocation, `no schema has the field ${id}, which an equality delete names`);
  if (path.slice(0, -1).some(({ type }) => type.kind !== 'struct')) {
    throw unsupportedFeature(table.uri, `an equality delete by a field within the list or map "${path[0]!.name}"`);
  }
  const column = path.reduceRight((part, parent) => ({
    ...parent,
    type: { kind: 'struct', fields: [{ name: part.name, type: part.type }] },
    stored: { name: parent.stored.name, type: { kind: 'struct', fields: [part.stored] } },
    parts: [part],
  }));
  return { column, depth: path.length };
}

/** A delete file that lacked a column would read as NULL there, and remove the wrong rows. */
async function deleteTable(reading: Reading, columns: IcebergField[], entries: ManifestEntry[]): Promise<Table> {
  const files = await inspect(reading, entries);
  const plan = await project(reading, columns, files);
  for (const { path, layout, partition } of plan.files) {
    const lacking = columns.find(
      ({ name, stored }) => !partition.has(name) && !layout.fields.some((field) => field.name === stored.name),
    );
    if (lacking) throw corruptObject(fileLabel(reading.pin, path), `it lacks the column "${lacking.name}"`);
  }
  return tableOf(plan);
}

function fieldOf(id: number, name: string, type: DataType): IcebergField {
  return { id, name, type, stored: { name: storedName(id), type }, parts: [], initial: null };
}

/** Each file's `place` in its table, its `sequence` number, and the `scope` within which equality deletes apply. */
function factsOf(entries: ManifestEntry[], scopeOf: (entry: ManifestEntry) => number): Sql {
  return sql`(select unnest(${listOf([...entries.keys()])}) as place, unnest(${listOf(entries.map(scopeOf))}) as scope,
    unnest(${listOf(entries.map(({ sequence }) => sequence))}) as sequence)`;
}

const listOf = (numbers: number[]): Sql => sql`${literal(`[${numbers.join()}]`)}::bigint[]`;
