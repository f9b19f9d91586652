import type { Engine } from '#engine';
import type { Operation, TablePin, VersionName } from '#model';
import type { CatalogEntry } from './catalogs/catalog.js';
import { loadEntry } from './catalogs/named-tables.js';
import { catalogReference, fullName } from './catalogs/names.js';
import { LATEST, locateVersion, type VersionChoice } from './reference.js';
import { namesServer, sourceOf, SOURCES } from './sources.js';
import { withoutParameters, type Versions } from './versions.js';

/** Which table a pin is of, wherever it has been moved, and which version. Undefined where the source has no versions. */
export function versionOf(pin: TablePin | null | undefined): { tableId: string; version: number } | undefined {
  const { tableId, version } = pin ?? {};
  return tableId === undefined || version === undefined ? undefined : { tableId, version };
}

/** The version as reports show it and references name it. */
export function versionName(pin: TablePin | null | undefined): VersionName | null {
  return pin?.versionId ?? versionOf(pin)?.version ?? null;
}

/** Undefined where no table with versions is at this location. */
export async function versionsAt(uri: string): Promise<Versions | undefined> {
  for (const { versions } of SOURCES) if (await versions?.isAt(uri)) return versions;
  return undefined;
}

export interface VersionedReference {
  versions: Versions;
  uri: string;
  choice: VersionChoice;
  /** Set where a catalog names the table. */
  name?: string;
  entry?: CatalogEntry;
}

/** The table and version that a reference names, without reading its log. Undefined for a table with no versions. */
export async function versionedReference(
  engine: Engine,
  reference: string,
  baseFolder?: string,
): Promise<VersionedReference | undefined> {
  if (namesServer(reference)) return undefined;
  const named = await namedReference(engine, reference, baseFolder);
  if (named) {
    const { versions, entry, name, choice = LATEST } = named;
    return versions && { versions, uri: entry.location, choice, name, entry };
  }
  const { uri, choice = LATEST } = await locateVersion(reference, baseFolder);
  const versions = await versionsAt(uri);
  return versions && { versions, uri, choice };
}

export interface NamedReference {
  name: string;
  entry: CatalogEntry;
  /** Undefined for a table of plain files. */
  versions: Versions | undefined;
  choice: VersionChoice | undefined;
}

/** What the catalog says of `catalog.schema.table`. Undefined for any other reference. */
export async function namedReference(
  engine: Engine,
  reference: string,
  baseFolder?: string,
): Promise<NamedReference | undefined> {
  const named = await catalogReference(engine, reference, baseFolder);
  if (!named) return undefined;
  const [name, entry] = [fullName(named.parts), await loadEntry(engine, named.parts)];
  return { name, entry, versions: sourceOf({ format: entry.format, uri: name }).versions, choice: named.choice };
}

/** The commits that lead from the earlier of two versions of one table to the later. Otherwise none. */
export async function operationsBetween(
  engine: Engine,
  left: TablePin,
  right: TablePin,
  { withParameters = false } = {},
): Promise<Operation[]> {
  const { versions } = sourceOf(left);
  const found = versions && left.format === right.format ? await versions.operations(engine, left, right) : [];
  return withParameters ? found : withoutParameters(found);
}
