import type { Engine } from '#engine';
import { DriftlineError, type PinnedFile, type TablePin } from '#model';
import { exists, isRemote, resolveLocation, statObject } from '#storage';
import type { Table } from '../table.js';
import { isPostgresUrl } from './credentials.js';
import { isDuckdbFile } from '../formats/duckdb/duckdb-file.js';
import { extractDuckdb, pinDuckdb } from '../formats/duckdb/duckdb-table.js';
import { openExtract } from './extract-table.js';
import { newExtractPath } from './extract.js';
import { extractPostgres, pinPostgres } from '../formats/postgres/postgres-table.js';

export type DatabasePin = Extract<TablePin, { format: 'duckdb' | 'postgres' }>;

export const isDatabasePin = (pin: TablePin): pin is DatabasePin =>
  pin.format === 'duckdb' || pin.format === 'postgres';

/** Undefined where the reference names no database. */
export async function pinDatabaseTable(
  engine: Engine,
  reference: string,
  { baseFolder = '.', version, stamped = false }: { baseFolder?: string; version?: number; stamped?: boolean },
): Promise<DatabasePin | undefined> {
  const inFile = isRemote(reference) ? undefined : await splitFile(reference, baseFolder);
  if (!inFile && !isPostgresUrl(reference)) return undefined;
  if (version !== undefined) {
    throw new DriftlineError('invalid_reference', 'A table in a database has no versions. Name it without one.');
  }
  return inFile ? pinDuckdb(engine, inFile.file, inFile.tableName) : pinPostgres(engine, reference, stamped);
}

export async function openDatabaseTable(engine: Engine, pin: DatabasePin): Promise<Table> {
  const [extract] = await databaseFiles(engine, pin);
  return openExtract(engine, pin, extract!);
}

/** The table's extract: the pin's copy, or else a new one that lasts until the engine closes. */
export async function databaseFiles(engine: Engine, pin: DatabasePin): Promise<PinnedFile[]> {
  if (pin.files) return pin.files;
  const location = newExtractPath(engine);
  await (pin.format === 'duckdb' ? extractDuckdb(engine, pin, location) : extractPostgres(engine, pin, location));
  const { bytes, stamp } = (await statObject(location))!;
  return [{ path: 'rows.parquet', location, bytes, stamp }];
}

/** Both a path and a table's name may hold `#`. The longest path that exists wins. */
export async function splitFile(
  reference: string,
  baseFolder: string,
): Promise<{ file: string; tableName: string } | undefined> {
  const whole = resolveLocation(baseFolder, reference);
  if (await exists(whole)) return (await isDuckdbFile(whole)) ? { file: whole, tableName: '' } : undefined;
  for (let at = reference.lastIndexOf('#'); at > 0; at = reference.lastIndexOf('#', at - 1)) {
    const file = resolveLocation(baseFolder, reference.slice(0, at));
    if (await statObject(file)) return { file, tableName: reference.slice(at + 1) };
  }
  return undefined;
}
