import { isDeltaTable } from './formats/delta/log/index.js';
import type { Engine } from '#engine';
import { DriftlineError, type DiffOptions, type Operation, type PinnedFile, type TablePin } from '#model';
import { exists, resolveLocation } from '#storage';
import { pinCsvWithOptions } from './formats/csv/csv-pin.js';
import { openCsv } from './formats/csv/csv-table.js';
import { isPostgresUrl, withoutCredentials } from './database/credentials.js';
import { databaseFiles, isDatabasePin, openDatabaseTable, pinDatabaseTable } from './database/database-table.js';
import { deltaFiles, deltaOperations, pinDelta } from './formats/delta/delta-pin.js';
import { openDelta } from './formats/delta/delta-table.js';
import { tableNotFound } from './missing-table.js';
import { openParquet } from './formats/parquet/parquet-table.js';
import { pinFiles } from './folder/pin-files.js';
import { LATEST, splitVersion } from './reference.js';
import type { Table } from './table.js';

export interface PinOptions {
  /** Where a relative path starts. The default is the working folder. */
  baseFolder?: string;
  /** A Delta version, which wins over one in the reference. */
  version?: number;
  /** Makes a PostgreSQL pin change whenever the rows do, at the cost of a scan. */
  stamped?: boolean;
}

/** Fixes which state of a table a reference means. It reads listings and the Delta log, and no rows. */
export async function pinTable(engine: Engine, reference: string, options: PinOptions = {}): Promise<TablePin> {
  requireReference(reference);
  const absolute = (path: string): string => resolveLocation(options.baseFolder ?? '.', path);
  const csv = isPostgresUrl(reference) ? undefined : await pinCsvWithOptions(reference, absolute);
  if (csv && options.version !== undefined) throw hasNoVersions(csv.uri);
  const special = csv ?? (await pinDatabaseTable(engine, reference, options));
  if (special) return special;
  const split = (await exists(absolute(reference))) ? undefined : splitVersion(reference);
  const uri = absolute(split?.path ?? reference);
  const choice = options.version === undefined ? split?.choice : { by: 'number' as const, version: options.version };

  if (await isDeltaTable(uri)) return pinDelta(engine, uri, choice ?? LATEST);
  if (!(await exists(uri))) throw await notFound(uri);
  if (choice) throw hasNoVersions(uri);
  return pinFiles(uri);
}

/** Checks every data file's footer. When the pin lists its `files`, nothing else is read. */
export function openTable(engine: Engine, pin: TablePin): Promise<Table> {
  if (isDatabasePin(pin)) return openDatabaseTable(engine, pin);
  if (pin.format === 'csv') return openCsv(engine, pin);
  return pin.format === 'delta' ? openDelta(engine, pin) : openParquet(engine, pin);
}

/** The pin with more markers of NULL, if it is a CSV table's and lacks any. Otherwise the pin itself. */
export function withNullMarkers(pin: TablePin, markers: DiffOptions['nulls'] = []): TablePin {
  if (pin.format !== 'csv') return pin;
  const known = pin.options?.null ?? [];
  const added = markers.map(String).filter((marker) => !known.includes(marker));
  return added.length === 0 ? pin : { ...pin, options: { ...pin.options, null: [...known, ...added] } };
}

/** The table, read again if it was opened without any of these markers of NULL. */
export async function reopenWithNulls(engine: Engine, table: Table, markers: DiffOptions['nulls']): Promise<Table> {
  const pin = withNullMarkers(table.pin, markers);
  return pin === table.pin ? table : openTable(engine, pin);
}

/** Every object that the pin is read from: with copies of them as its `files`, it opens without the table. */
export async function filesOf(engine: Engine, pin: TablePin): Promise<PinnedFile[]> {
  if (isDatabasePin(pin)) return databaseFiles(engine, pin);
  return pin.format === 'delta' ? (pin.files ?? deltaFiles(engine, pin)) : pin.files;
}

/** The commits that lead from the earlier of two versions of one Delta table to the later. Otherwise none. */
export async function operationsBetween(
  engine: Engine,
  left: TablePin,
  right: TablePin,
  { withParameters = false } = {},
): Promise<Operation[]> {
  return left.format === 'delta' && right.format === 'delta'
    ? deltaOperations(engine, left, right, withParameters)
    : [];
}

/** Refuses what would be taken for another path, or be retried against a store. No message repeats a password. */
function requireReference(reference: string): void {
  if (reference === '')
    throw new DriftlineError('invalid_reference', 'A table has an empty path. Name its file or folder.');
  if (reference.includes('\0') || /\p{Cs}/u.test(reference)) {
    const message = `${JSON.stringify(withoutCredentials(reference))} holds a character that no path can. Check its backslashes.`;
    throw new DriftlineError('invalid_reference', message);
  }
  if (/^jdbc:\w+:\/\//i.test(reference)) {
    const message =
      'Cannot read jdbc: URLs. Write a PostgreSQL table as postgres://user:password@host/database#schema.table.';
    throw new DriftlineError('invalid_location', message);
  }
}

function hasNoVersions(uri: string): DriftlineError {
  return new DriftlineError(
    'invalid_reference',
    `${uri} is not a Delta table, so it has no versions. Name it without one.`,
  );
}

async function notFound(uri: string): Promise<DriftlineError> {
  const [, table, suffix] = /^(.+)(@[^@/]*)$/s.exec(uri) ?? [];
  if (table === undefined || !(await isDeltaTable(table))) return tableNotFound(uri);
  const message = `"${suffix}" is not a version of ${table}. Write one as @v12, @-1 or @2026-12-01T00:00:00Z.`;
  return new DriftlineError('invalid_reference', message);
}
