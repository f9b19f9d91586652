import { resolve } from 'node:path';
import { variableIn, withVariables, type Config } from '#config';
import { DriftlineError, listed } from '#model';
import { exists, statObject } from '#storage';
import { SOURCES } from '../sources.js';
import { joinName, splitName } from '../database/table-name.js';
import { sqlmeshCatalogs } from './sqlmesh-project.js';
import { sqlmeshTables } from './sqlmesh-state.js';

export interface EnvironmentTables {
  left: string;
  right: string;
  key?: string[];
}

const EXTENSIONS = ['.parquet', '.parq', '.pq', '.csv', '.tsv', '.csv.gz', '.tsv.gz'];

/** The table `name` in each of two environments, such as `prod:dev`: those of the config, or else of SQLMesh. */
export async function resolveEnvironments(config: Config, pair: string, name: string): Promise<EnvironmentTables> {
  const [, left, right] = /^([^:]+):([^:]+)$/.exec(pair) ?? [];
  if (left === undefined || right === undefined) {
    throw new DriftlineError('invalid_option', `"${pair}" is not two environments. Write them as --env prod:dev.`);
  }
  const roots = new Map(Object.entries(config.environments ?? {}));
  const [leftRoot, rightRoot] = [roots.get(left), roots.get(right)];
  if (leftRoot !== undefined && rightRoot !== undefined) {
    const before = await tableIn(config, filledRoot(config, left, leftRoot), name);
    return { left: before, right: await tableIn(config, filledRoot(config, right, rightRoot), name) };
  }
  const [known, missing] = [[...roots.keys()], leftRoot === undefined ? left : right];
  const catalogs = await sqlmeshCatalogs(config.folder);
  if (catalogs) return sqlmeshTables(catalogs, left, right, name);
  const advice = `Add it under "environments"${known.length > 0 ? `, or use one of ${listed(known)}` : ''}.`;
  const message = `${config.file ?? 'driftline.yaml'} names no environment "${missing}". ${advice}`;
  throw new DriftlineError('environment_not_found', message);
}

async function tableIn(config: Config, root: string, name: string): Promise<string> {
  if (root.includes('{table}')) {
    const reference = root.replaceAll('{table}', () => name);
    return reference.includes('://') ? reference : resolve(config.folder, reference);
  }
  for (const { catalog } of SOURCES) {
    const found = await catalog?.split(root, config.folder);
    if (found) return inDatabase(found.database, found.tableName, name);
  }
  if (root.includes('://')) return `${root.replace(/\/$/, '')}/${name}`;

  const path = resolve(config.folder, root, name);
  if (await exists(path)) return path;
  const files = [];
  for (const extension of EXTENSIONS) if (await statObject(path + extension)) files.push(path + extension);
  if (files.length <= 1) return files[0] ?? path;
  throw new DriftlineError('invalid_reference', `"${name}" could be ${listed(files)}. Name it with its extension.`);
}

/** A name that has a schema of its own keeps it. */
function inDatabase(database: string, schema: string | undefined, name: string): string {
  const parts = splitName(name);
  return `${database}#${joinName(schema && parts.length === 1 ? [...splitName(schema), ...parts] : parts)}`;
}

function filledRoot(config: Config, environment: string, written: string): string {
  const root = withVariables(written);
  const variable = variableIn(root);
  if (variable === undefined) return root;
  const complaint = `environments.${environment} needs the environment variable ${variable}, which is not set. Set it.`;
  throw new DriftlineError('invalid_config', `${config.placeOf(['environments', environment])}: ${complaint}`);
}
