import { basename, posix } from 'node:path';
import { Engine } from '#engine';
import { DriftlineError, groupBy, type Root } from '#model';
import { joinLocation, exists, isFolder, listEntries } from '#storage';
import {
  databasesAt,
  databaseOf,
  schemaTables,
  isStagingFolder,
  isTableFile,
  kindOfFile,
  versionsAt,
  withoutCredentials,
  catalogAdvice,
  catalogReference,
  fullName,
  listTables,
  type CatalogContext,
} from '#sources';
import { readDataPackage } from './data-package.js';

export interface DatasetTable {
  reference: string;
  /** The key that the dataset declares. */
  key?: string[];
}

export interface Dataset {
  root: Root;
  tables: Map<string, DatasetTable>;
}

export const MAX_DEPTH = 8;
/** As the files are named that are parts of one table. */
export const PART_NAME = /^(part|data|chunk)?[-_.]?\d|[\da-f]{8}-[\da-f]{4}|^part[-_.]/i;

/** The tables of a database or a catalog or, `withSchemas`, of one of its schemas. Undefined for any other `root`. */
export async function databaseDataset(
  context: CatalogContext,
  root: string,
  withSchemas = false,
): Promise<Dataset | undefined> {
  const inCatalog = await catalogDataset(context, root, withSchemas);
  if (inCatalog) return inCatalog;
  const databases = await databasesAt(root);
  const schema = !databases && withSchemas ? await databaseOf(root) : undefined;
  const list = databases
    ? (engine: Engine) => databases.tables(engine, root)
    : schema && ((engine: Engine) => schemaTables(engine, schema));
  if (!list) return undefined;
  const listed = await Engine.with({}, list);
  const tables = new Map(listed.map(({ name, ...table }) => [name, table]));
  return { root: { uri: withoutCredentials(root), provenance: null }, tables };
}

/** The tables of a whole catalog or, `withSchemas`, of a schema and those in it. Undefined if `root` is neither. */
async function catalogDataset(
  context: CatalogContext,
  root: string,
  withSchemas: boolean,
): Promise<Dataset | undefined> {
  const { parts, choice } = (await catalogReference(context, root)) ?? {};
  if (!parts || (parts.length > 1 && !withSchemas)) return undefined;
  const { tables, errors } = await listTables(context, [...parts, '**']);
  // A table that is missing from a listing would be reported as dropped.
  if (errors[0]) throw errors[0];
  const version = choice ? root.slice(root.lastIndexOf('@')) : '';
  const named = tables.map(
    (one) => [fullName(one.slice(parts.length)), { reference: fullName(one) + version }] as const,
  );
  return { root: { uri: root, provenance: null }, tables: new Map(named) };
}

/** The tables under a folder: those that its `datapackage.json` names and that are there, and all others. */
export async function folderDataset(root: string, context: CatalogContext = {}): Promise<Dataset> {
  if (!(await isFolder(root))) {
    const advice = catalogAdvice(context, root, 2) ?? 'Check the path.';
    throw new DriftlineError('table_not_found', `${root} is no folder or database of tables. ${advice}`);
  }
  const { provenance = null, resources = [] } = (await readDataPackage(root)) ?? {};
  const tables = new Map<string, DatasetTable>();
  const described: string[] = [];
  for (const { name, path, key } of resources) {
    if (path === undefined || !(await exists(joinLocation(root, path)))) continue;
    if (!(await isFolder(joinLocation(root, path))) && !(await holdsRows(joinLocation(root, path)))) continue;
    described.push(path);
    tables.set(name ?? nameOf(path), { reference: joinLocation(root, path), key });
  }
  const others = (await tablePaths(root, '', described)).filter(
    (path) => !described.some((other) => isWithin(path, other)),
  );
  const namesakes = groupBy(others, nameOf);
  for (const path of others) {
    const name = nameOf(path);
    const isTaken = tables.has(name) || namesakes.get(name)?.length !== 1;
    const key = resources.find((resource) => resource.name === name)?.key;
    tables.set(isTaken ? path : name, { reference: joinLocation(root, path), key });
  }
  return { root: { uri: root, provenance }, tables };
}

/**
 * A subfolder is one table if it has a log of versions, or nothing but files and partition folders of which none is
 * `described` as a table by itself. Else it holds tables.
 */
async function tablePaths(root: string, folder: string, described: string[]): Promise<string[]> {
  const entries = await listEntries(joinLocation(root, folder));
  const visible = entries.filter(({ path }) => isVisible(path));
  const files = visible.filter((entry) => !entry.isFolder).map(({ path }) => posix.join(folder, path));
  const folders = visible.filter((entry) => entry.isFolder);
  if (await versionsAt(joinLocation(root, folder))) {
    if (folder !== '') return [folder];
    throw new DriftlineError(
      'invalid_option',
      `${root} is one table, and no folder of tables. Leave out --dataset and --table.`,
    );
  }
  const holdsTables = folder === '' || described.some((path) => path.startsWith(`${folder}/`));
  if (!holdsTables && folders.every(({ path }) => path.includes('='))) {
    if (folders.length > 0 || entries.some(({ path }) => isStagingFolder(path))) return [folder];
    for (const path of files) if (await holdsRows(joinLocation(root, path))) return [folder];
    return [];
  }
  if (folder.split('/').length > MAX_DEPTH) throw tooDeep(joinLocation(root, folder));
  const paths = [];
  for (const path of files) if (await holdsRows(joinLocation(root, path))) paths.push(path);
  for (const { path } of folders) paths.push(...(await tablePaths(root, posix.join(folder, path), described)));
  return paths;
}

/** A file in a format that is not read counts too, as does one that cannot be looked at, so that its error is told. */
export async function holdsRows(location: string): Promise<boolean> {
  const path = basename(location);
  const kind = await kindOfFile({ path, location }).catch((error: unknown) => {
    if (!(error instanceof DriftlineError)) throw error;
    return posix.extname(path) === '' ? 'other' : 'unknown';
  });
  return kind !== 'note' && kind !== 'unknown';
}

export function tooDeep(folder: string): DriftlineError {
  const message = `${folder} is over ${MAX_DEPTH} folders deep. Name a root nearer to the tables.`;
  return new DriftlineError('limit_exceeded', message);
}

export const isVisible = (name: string): boolean => !/^[_.]|^(node_modules|venv)$/.test(name) || name.includes('=');
export const nameOf = (path: string): string => (isTableFile(path) ? path.replace(/\.\w+(\.gz)?$/i, '') : path);
const isWithin = (path: string, folder: string): boolean => `${path}/`.startsWith(`${folder}/`);
