import { join, name, sql, type Engine } from '#engine';
import { DriftlineError, messageOf, type PinnedFile, type Problem, type TablePin } from '#model';
import { currentRoots, exists, isRemote, resolveLocation, statObject } from '#storage';
import { requireNoVersion } from '../../database/database-source.js';
import type { PinOptions } from '../../source.js';
import { columnAt } from '../../types/engine-type.js';
import { DUCKDB_SCHEMA, duckdbFiles, duckdbTables, isDuckdbFile, reasonOf, withDuckdb } from './duckdb-file.js';
import { duckdbColumn } from './duckdb-types.js';
import { writeExtract } from '../../database/extract.js';
import { findTable, joinName, splitName, tableNotNamed, type TableName } from '../../database/table-name.js';

export type DuckdbPin = TablePin &
  TableName & {
    file: string;
    /** The name under which the file is attached, where the reference gives one. */
    catalog?: string;
    isView: boolean;
    /** The database file and any write-ahead log, as they were pinned. */
    sources: PinnedFile[];
  };

/** Pins `file#table`, `file#schema.table` or `file#catalog.schema.table`. */
export async function pinDuckdb(
  engine: Engine,
  reference: string,
  options: PinOptions,
): Promise<DuckdbPin | undefined> {
  const found = await splitFile(reference, options.baseFolder ?? '.');
  if (!found) return undefined;
  requireNoVersion(options);
  const { database: file, tableName } = found;
  if (!(await isDuckdbFile(file))) {
    const message = `${file} is not a DuckDB database, so it has no table "${tableName}". Check the path, or leave out the "#".`;
    throw new DriftlineError('not_a_database', message);
  }
  if (tableName === '') throw tableNotNamed(file, DUCKDB_SCHEMA);
  const parts = splitName(tableName);
  const catalog = parts.length === 3 ? parts.shift() : undefined;
  const sources = await duckdbFiles(file);
  const tables = await withDuckdb(engine, { file, catalog }, duckdbTables);
  const { schema, table, isView } = findTable(tables, parts, DUCKDB_SCHEMA, file);
  const uri = `${file}#${joinName([schema, table])}`;
  return { format: 'duckdb', uri, file, ...(catalog !== undefined && { catalog }), schema, table, isView, sources };
}

/** Both a path and a table's name may hold `#`. The longest path that exists wins. */
export async function splitFile(
  reference: string,
  baseFolder: string,
): Promise<{ database: string; tableName: string } | undefined> {
  if (isRemote(reference)) return undefined;
  const whole = resolveLocation(baseFolder, reference);
  if (await exists(whole)) return (await isDuckdbFile(whole)) ? { database: whole, tableName: '' } : undefined;
  for (let at = reference.lastIndexOf('#'); at > 0; at = reference.lastIndexOf('#', at - 1)) {
    const file = resolveLocation(baseFolder, reference.slice(0, at));
    if (await statObject(file)) return { database: file, tableName: reference.slice(at + 1) };
  }
  return undefined;
}

/** Writes the pinned rows to `output`, or throws `snapshot_superseded` if the file has been written since. */
export async function extractDuckdb(engine: Engine, pin: DuckdbPin, output: string): Promise<void> {
  await requireUnchanged(pin);
  try {
    await copyRows(engine, pin, output, []).catch((error: unknown) => {
      // A file that was copied or renamed has views that name its old catalog.
      const [, catalog] = /Catalog "(.+)" does not exist/.exec(messageOf(error)) ?? [];
      if (catalog === undefined || pin.catalog !== undefined) throw error;
      const message = `The view ${pin.uri} reads from the catalog "${catalog}", which was taken to be its own file.`;
      return copyRows(engine, { ...pin, catalog }, output, [{ code: 'catalog_assumed', message }]).catch(() => {
        throw error;
      });
    });
  } catch (cause) {
    engine.signal?.throwIfAborted();
    throw cause instanceof DriftlineError ? cause : cannotRead(pin, cause);
  } finally {
    await requireUnchanged(pin);
  }
}

function copyRows(engine: Engine, pin: DuckdbPin, output: string, warnings: Problem[]): Promise<void> {
  return withDuckdb(engine, { ...pin, output }, async ({ reader, catalog }) => {
    const table = sql`${name(catalog)}.${name(pin.schema)}.${name(pin.table)}`;
    const head = await reader.read(sql`select * from ${table} limit 0`);
    const read = head.columnNames().map((columnName, index) => ({
      name: columnName,
      ...duckdbColumn(sql`source.${columnAt(index)}`, head.columnType(index)),
    }));
    const manifest = {
      columns: read.map((column) => ({ name: column.name, type: column.type })),
      ordered: !pin.isView,
      warnings: [...warnings, ...read.filter(({ exact }) => !exact).map((column) => variantWarning(column.name))],
    };
    const source = sql`${table} source(${join(read.map((_, index) => columnAt(index)))})`;
    await writeExtract(reader, output, manifest, read, source);
  });
}

async function requireUnchanged({ file, sources }: DuckdbPin): Promise<void> {
  const now = await duckdbFiles(file);
  if (now.length === sources.length && now.every(({ stamp }, index) => stamp === sources[index]?.stamp)) return;
  const message = `${file} was written again before its rows were read. Try again once its writer has finished.`;
  throw new DriftlineError('snapshot_superseded', message);
}

function variantWarning(column: string): Problem {
  const message = `The variants in "${column}" are compared as JSON text, which does not keep the type of every value.`;
  return { code: 'precision_lost', message };
}

function cannotRead({ uri }: DuckdbPin, cause: unknown): DriftlineError {
  if (currentRoots() && messageOf(cause).startsWith('Permission Error')) {
    const advice = 'Add their folder to "roots" in the server\'s config, or make the view a table.';
    return new DriftlineError('outside_roots', `${uri} reads files outside the server's roots. ${advice}`, { cause });
  }
  const message = `Cannot read ${uri} (${reasonOf(cause)}). Check that it can be queried with only this file open.`;
  return new DriftlineError('database_error', message, { cause });
}
