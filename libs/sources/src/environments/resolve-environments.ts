import { resolve } from 'node:path';
import { variableIn, withVariables, type Config } from '#config';
import { DriftlineError, listed } from '#model';
import { exists, statObject } from '#storage';
import { catalogReference } from '../catalogs/names.js';
import { databaseOf } from '../database/schema-tables.js';
import { findTable, joinName, splitName } from '../database/table-name.js';
import { sqlmeshEnvironments, type SqlmeshEnvironment } from './sqlmesh-models.js';
import { sqlmeshProject } from './sqlmesh-project.js';

export interface EnvironmentTables {
  left: string;
  right: string;
  key?: string[];
}

const EXTENSIONS = ['.parquet', '.parq', '.pq', '.csv', '.tsv', '.csv.gz', '.tsv.gz'];

/** An environment's root, which may hold `{table}`, or else its tables. */
export type EnvironmentPlace = string | { name: string; tables: Map<string, { reference: string; key?: string[] }> };

/** The two names in `prod:dev`. */
export function environmentPair(pair: string): [string, string] {
  const [, left, right] = /^([^:]+):([^:]+)$/.exec(pair) ?? [];
  if (left !== undefined && right !== undefined) return [left, right];
  throw new DriftlineError('invalid_option', `"${pair}" is not two environments. Write them as --env prod:dev.`);
}

/** The table `name` in each of two environments, such as `prod:dev`: those of the config, or else of SQLMesh. */
export async function resolveEnvironments(config: Config, pair: string, name: string): Promise<EnvironmentTables> {
  const found = await findEnvironments(config, ...environmentPair(pair));
  if ('roots' in found)
    return { left: await tableIn(config, found.roots[0], name), right: await tableIn(config, found.roots[1], name) };
  const parts = splitName(name);
  const all = new Map(found.sqlmesh.flatMap(({ models }) => models).map((model) => [model.name, model]));
  const models = [...all.values()]
    .filter(({ path }) => parts.length < 3 || path[0] === parts[0])
    .map((model) => ({ name: model.name, schema: model.path.at(-2) ?? '', table: model.path.at(-1) ?? '' }));
  const [namesake, another] = models.filter(({ table }) => table === parts[0]);
  const onlySchema = namesake && !another ? namesake.schema : 'main';
  const wanted = findTable(models, parts.slice(-2), onlySchema, 'The SQLMesh project').name;
  const sideIn = (environment: SqlmeshEnvironment): { reference: string; key?: string[] } => {
    const { table, key } = environment.models.find((model) => model.name === wanted) ?? {};
    if (table) return { reference: table.reference, key };
    const message = `The SQLMesh environment "${environment.name}" has no table for ${wanted}. Plan it there first.`;
    throw new DriftlineError('table_not_found', message);
  };
  const [left, right] = [sideIn(found.sqlmesh[0]), sideIn(found.sqlmesh[1])];
  const key = right.key ?? left.key;
  return { left: left.reference, right: right.reference, ...(key && { key }) };
}

/** Where the tables of two environments are. Those of SQLMesh are the models that it builds. */
export async function environmentPlaces(
  config: Config,
  left: string,
  right: string,
): Promise<[EnvironmentPlace, EnvironmentPlace]> {
  const found = await findEnvironments(config, left, right);
  if ('roots' in found) return found.roots;
  const placeOf = ({ name, models }: SqlmeshEnvironment): EnvironmentPlace => {
    const built = models.filter(({ definition }) => definition.kind.name !== 'EXTERNAL');
    const tables = built.flatMap(({ table, key, ...model }) =>
      table ? [[model.name, { reference: table.reference, key }] as const] : [],
    );
    return { name, tables: new Map(tables) };
  };
  return [placeOf(found.sqlmesh[0]), placeOf(found.sqlmesh[1])];
}

async function findEnvironments(
  config: Config,
  left: string,
  right: string,
): Promise<{ roots: [string, string] } | { sqlmesh: [SqlmeshEnvironment, SqlmeshEnvironment] }> {
  const roots = new Map(Object.entries(config.environments ?? {}));
  const [leftRoot, rightRoot] = [roots.get(left), roots.get(right)];
  if (leftRoot !== undefined && rightRoot !== undefined)
    return { roots: [await filledRoot(config, left, leftRoot), await filledRoot(config, right, rightRoot)] };
  const project = await sqlmeshProject(config.folder);
  if (project?.data.length === 0) {
    const message = `The SQLMesh project in ${project.folder} keeps its data in no DuckDB file or PostgreSQL.`;
    throw new DriftlineError(
      'invalid_config',
      `${message} Name the environments under "environments" in driftline.yaml.`,
    );
  }
  const [before, after] = project ? await sqlmeshEnvironments(project, [left, right]) : [];
  if (before && after) return { sqlmesh: [before, after] };
  const [known, missing] = [[...roots.keys()], leftRoot === undefined ? left : right];
  const advice = `Add it under "environments"${known.length > 0 ? `, or use one of ${listed(known)}` : ''}.`;
  const message = `${config.file ?? 'driftline.yaml'} names no environment "${missing}". ${advice}`;
  throw new DriftlineError('environment_not_found', message);
}

async function tableIn(config: Config, root: string, name: string): Promise<string> {
  if (root.includes('{table}')) return root.replaceAll('{table}', () => name);
  if (await catalogReference(config, root)) return `${root}.${name}`;
  const found = await databaseOf(root);
  if (found) return inDatabase(found.database, found.tableName, name);
  if (root.includes('://')) return `${root.replace(/\/$/, '')}/${name}`;

  const path = resolve(root, name);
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

async function filledRoot(config: Config, environment: string, written: string): Promise<string> {
  const root = withVariables(written);
  const variable = variableIn(root);
  if (variable === undefined) return rootFrom(config, root);
  const complaint = `environments.${environment} needs the environment variable ${variable}, which is not set. Set it.`;
  throw new DriftlineError('invalid_config', `${config.placeOf(['environments', environment])}: ${complaint}`);
}

/** A root that the config names, such that it means the same from any working folder. */
export async function rootFrom(config: Config, root: string): Promise<string> {
  return root.includes('://') || (await catalogReference(config, root, config.folder))
    ? root
    : resolve(config.folder, root);
}
