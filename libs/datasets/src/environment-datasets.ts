import escapeStringRegexp from 'escape-string-regexp';
import { namesCatalog, type Config } from '#config';
import { DriftlineError } from '#model';
import { exists, listEntries } from '#storage';
import { databaseOf, environmentPlaces, fullName, listTables, splitName, withoutCredentials } from '#sources';
import { databaseDataset, folderDataset, isVisible, type Dataset, type DatasetTable } from './dataset.js';

/** Every table of two environments: those of the config, or else of SQLMesh. */
export async function environmentDatasets(config: Config, left: string, right: string): Promise<[Dataset, Dataset]> {
  const [before, after] = await environmentPlaces(config, left, right);
  const datasetOf = async (place: typeof before): Promise<Dataset> => {
    if (typeof place !== 'string') return { root: { uri: place.name, provenance: null }, tables: place.tables };
    if (place.includes(PLACEHOLDER)) return patternDataset(config, place);
    return (await databaseDataset(config, place, true)) ?? folderDataset(place);
  };
  return [await datasetOf(before), await datasetOf(after)];
}

const PLACEHOLDER = '{table}';

/** The tables that fit a pattern such as `exports/{table}/latest.csv`, each under the text in place of `{table}`. */
async function patternDataset(config: Config, pattern: string): Promise<Dataset> {
  const tables = new Map<string, DatasetTable>();
  const found = await databaseOf(pattern);
  if (namesCatalog(config, pattern)) {
    const listing = await listTables(config, splitName(pattern.replaceAll(PLACEHOLDER, '*')));
    if (listing.errors[0]) throw listing.errors[0];
    for (const reference of listing.tables.map(fullName))
      tables.set(nameIn(pattern, reference) ?? reference, { reference });
  } else if (found?.tableName) {
    for (const [name, table] of (await databaseDataset(config, found.database))?.tables ?? []) {
      const full = table.reference.slice(found.database.length + 1);
      const own = nameIn(found.tableName, found.tableName.includes('.') ? full : name);
      if (own !== undefined) tables.set(own, table);
    }
  } else {
    const [, folder, segment] = /^(.*?)\/([^/]*\{table\}[^/@]*)/s.exec(pattern) ?? [];
    if (folder === undefined || segment === undefined || !(await exists(folder))) {
      throw new DriftlineError('table_not_found', `No folder holds ${withoutCredentials(pattern)}. Check the path.`);
    }
    for (const { path } of await listEntries(folder)) {
      const name = isVisible(path) ? nameIn(segment, path) : undefined;
      if (name === undefined) continue;
      const reference = pattern.replaceAll(PLACEHOLDER, () => name);
      if (await exists(reference.replace(/@[^@/]*$/, ''))) tables.set(name, { reference });
    }
  }
  return { root: { uri: withoutCredentials(pattern), provenance: null }, tables };
}

function nameIn(pattern: string, text: string): string | undefined {
  return new RegExp(`^${pattern.split(PLACEHOLDER).map(escapeStringRegexp).join('(.+)')}$`, 's').exec(text)?.[1];
}
