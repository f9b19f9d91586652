import type { Engine } from '#engine';
import { DriftlineError, type DiffOptions, type PinnedFile, type TablePin } from '#model';
import { exists } from '#storage';
import { entryOf } from './catalogs/named-tables.js';
import { underName } from './catalogs/names.js';
import { withoutCredentials } from './database/credentials.js';
import { pinFiles } from './folder/pin-files.js';
import { catalogAdvice, hasNoVersions, tableNotFound } from './missing-table.js';
import { locateVersion, LATEST, numbered } from './reference.js';
import type { Databases, PinOptions } from './source.js';
import { sourceOf, SOURCES } from './sources.js';
import type { Table } from './table.js';
import { namedReference, versionsAt, type NamedReference } from './table-versions.js';

/** Fixes which state of a table a reference means. It reads listings and logs, and no rows. */
export async function pinTable(engine: Engine, reference: string, options: PinOptions = {}): Promise<TablePin> {
  requireReference(reference);
  const asked = options.version === undefined ? undefined : numbered(options.version);
  const named = await namedReference(engine, reference, options.baseFolder);
  if (named) return underName(named.name, pinNamed(engine, { ...named, choice: asked ?? named.choice }));
  for (const source of SOURCES) {
    const pin = await source.pin?.(engine, reference, options);
    if (pin) return pin;
  }
  const { uri, choice: written } = await locateVersion(reference, options.baseFolder);
  const choice = asked ?? written;
  const versions = await versionsAt(uri);
  if (versions) return versions.pin(engine, uri, choice ?? LATEST);
  if (choice?.by === 'name') throw tableNotFound(`${uri}@${choice.name}`);
  if (!(await exists(uri))) throw tableNotFound(uri, catalogAdvice(engine, reference, 3));
  if (choice) throw hasNoVersions(uri);
  return pinFiles(uri);
}

async function pinNamed(engine: Engine, { name, entry, versions, choice }: NamedReference): Promise<TablePin> {
  const { format, location, options } = entry;
  if (versions) return { ...(await versions.pin(engine, location, choice ?? LATEST, entry)), name };
  if (choice) throw hasNoVersions(name);
  const declared = sourceOf({ format, uri: name });
  const pin = await pinFiles(location, { isText: declared.rowsIn === 'text' });
  if (pin.format === format) return { ...pin, name, ...(options && { options }) };
  const message = `${name} is a ${declared.noun} table in its catalog, but ${location} holds ${sourceOf(pin).noun} files.`;
  throw new DriftlineError('unsupported_table', `${message} Correct the catalog, or name the path.`);
}

/** Checks every data file's footer. When the pin lists its `files`, nothing else is read. */
export async function openTable(engine: Engine, pin: TablePin): Promise<Table> {
  if (pin.files) await entryOf(engine, pin);
  return underName(pin.name, sourceOf(pin).open(engine, pin));
}

/** As `openTable`, but a server's table is left `inPlace`. Unless it is `counted`, only its columns' names are sure. */
export async function describeTable(engine: Engine, pin: TablePin, counted: boolean = true): Promise<Table> {
  return (pin.files ? undefined : await sourceOf(pin).describe?.(engine, pin, counted)) ?? openTable(engine, pin);
}

/** The table, ready for the local engine: one that is `inPlace` is copied. */
export function withRows(engine: Engine, table: Table): Promise<Table> {
  return table.inPlace ? openTable(engine, table.pin) : Promise.resolve(table);
}

/** Every object that the pin is read from: with copies of them as its `files`, it opens without the table. */
export async function filesOf(engine: Engine, pin: TablePin): Promise<PinnedFile[]> {
  if (pin.files) await entryOf(engine, pin);
  return pin.files ?? (await underName(pin.name, sourceOf(pin).files?.(engine, pin))) ?? [];
}

/** Whether two equal pins stand for the same rows. */
export const tellsRows = (pin: TablePin): boolean => sourceOf(pin).tellsRows?.(pin) ?? true;

/** The pin with more markers of NULL, if its source has such markers and it lacks any. Otherwise the pin itself. */
export function withNullMarkers(pin: TablePin, markers: DiffOptions['nulls'] = []): TablePin {
  return sourceOf(pin).withNullMarkers?.(pin, markers.map(String)) ?? pin;
}

/** The table, read again if it was opened without any of these markers of NULL. */
export async function reopenWithNulls(engine: Engine, table: Table, markers: DiffOptions['nulls']): Promise<Table> {
  const pin = withNullMarkers(table.pin, markers);
  return pin === table.pin ? table : openTable(engine, pin);
}

/** Lets this engine open pins of the reference's server with its password. Any other reference is ignored. */
export function useCredentials(engine: Engine, reference: string): void {
  for (const { server } of SOURCES) if (server?.owns(reference)) server.useCredentials(engine, reference);
}

/** Undefined unless the reference names a whole database. */
export async function databasesAt(reference: string): Promise<Databases | undefined> {
  for (const { databases } of SOURCES) if (await databases?.isAt(reference)) return databases;
  return undefined;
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
