import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { z } from 'zod';
import { readText } from '#config';
import { DriftlineError, parseInput } from '#model';
import { catalogOf } from '../formats/duckdb/duckdb-file.js';
import { withEnvVars } from './env-var.js';
import type { PostgresTarget } from './postgres-target.js';

/** One catalog of a connection. */
export type Database = { catalog: string; file: string } | { catalog: string; server: PostgresTarget };

export interface SqlmeshProject {
  name: string;
  folder: string;
  /** The default one first. None where the data lies in a warehouse that is not read. */
  data: Database[];
  state: Database;
  stateSchema: string;
}

const text = z
  .union([z.string(), z.number().transform(String)])
  .nullish()
  .transform((given) => given ?? undefined);
const Connection = z.object({
  type: z.string(),
  catalogs: z.record(z.string(), z.union([z.string(), z.object({ path: z.string() })])).nullish(),
  database: text,
  host: text,
  port: text,
  user: text,
  password: text,
  role: text,
  sslmode: text,
});
const Gateway = z.object({
  connection: Connection.nullish(),
  state_connection: Connection.nullish(),
  state_schema: text,
});
const Settings = z.object({
  project: text,
  gateways: z.record(z.string(), z.unknown()).default({}),
  default_gateway: text,
  default_connection: Connection.nullish(),
});

const CONFIGS = ['config.yaml', 'config.yml'];
const ADVICE = 'Name the tables in driftline.yaml, under "environments" or "pipelines".';

/** Where the chosen gateway keeps its data and its state. Undefined where the folder is no SQLMesh project. */
export async function sqlmeshProject(path: string): Promise<SqlmeshProject | undefined> {
  const folder = resolve(path);
  const file = configIn(folder);
  if (file === undefined || !(await mentions(file, /\b(gateways|model_defaults)["']?\s*:/))) {
    const script = join(folder, 'config.py');
    if (!(await mentions(script, /\bsqlmesh\b/))) return undefined;
    throw new DriftlineError(
      'invalid_config',
      `${script} is Python, and only SQLMesh's config.yaml is read. ${ADVICE}`,
    );
  }
  const dotenv = join(folder, '.env');
  const variables = { ...process.env, ...((await mentions(dotenv, /=/)) && parseEnv(await textOf(dotenv))) };
  const personal = configIn(variables['SQLMESH_HOME'] ?? join(homedir(), '.sqlmesh'));
  const layers = [await readSettings(file, variables), personal ? await readSettings(personal, variables) : {}];
  const invalid = ({ message }: { message: string }): DriftlineError =>
    new DriftlineError('invalid_config', `In ${file}, ${message}`);
  const settings = parseInput(Settings, [...layers, ...overridesIn(variables)].reduce(merged, {}), invalid);

  const chosen = (variables['SQLMESH_GATEWAY'] ?? settings.default_gateway)?.toLowerCase();
  const [, given = {}] = Object.entries(settings.gateways).find(([name]) => !chosen || name === chosen) ?? [];
  const gateway = parseInput(Gateway, given, invalid);
  const connection = gateway.connection ?? settings.default_connection;
  const [state] = databasesOf(folder, gateway.state_connection ?? connection);
  if (!state) {
    throw new DriftlineError('invalid_config', `${file} keeps its state in no DuckDB file or PostgreSQL. ${ADVICE}`);
  }
  const data = databasesOf(folder, connection);
  return {
    name: settings.project || basename(folder),
    folder,
    data,
    state,
    stateSchema: gateway.state_schema ?? 'sqlmesh',
  };
}

const configIn = (folder: string): string | undefined => CONFIGS.map((name) => join(folder, name)).find(existsSync);
const textOf = (file: string): Promise<string> => readText(file, 'invalid_config');
const mentions = async (file: string, pattern: RegExp): Promise<boolean> =>
  pattern.test(await textOf(file).catch(() => ''));

/** SQLMesh renders the file before it parses it. Other Jinja, and a variable that is not set, leave nothing. */
async function readSettings(file: string, variables: NodeJS.Dict<string>): Promise<unknown> {
  const { parseDocument } = await import('yaml');
  const document = parseDocument(withEnvVars(await textOf(file), variables).replaceAll(/\{\{.*?\}\}/g, ''), {
    merge: true,
  });
  const [error] = document.errors;
  if (!error) return document.toJS();
  // The parser's own message quotes the line, which may hold a password.
  const message = `${file}:${error.linePos?.[0].line} is not YAML. Of Jinja, only env_var is read. ${ADVICE}`;
  throw new DriftlineError('invalid_config', message);
}

/** Such as `SQLMESH__GATEWAYS__LOCAL__CONNECTION__PASSWORD`. */
function overridesIn(variables: NodeJS.Dict<string>): unknown[] {
  return Object.entries(variables).flatMap(([name, given]) => {
    const [prefix, ...path] = name.toLowerCase().split('__');
    return prefix === 'sqlmesh' && path.length > 0
      ? [path.reduceRight<unknown>((inner, key) => ({ [key]: inner }), given)]
      : [];
  });
}

const isMapping = (given: unknown): given is Record<string, unknown> =>
  typeof given === 'object' && given !== null && !Array.isArray(given);

/** With every key in lower case, as SQLMesh takes the names of gateways and catalogs. */
function merged(under: unknown, over: unknown): unknown {
  if (!isMapping(over)) return over ?? under;
  const all = new Map(Object.entries(isMapping(under) ? under : {}));
  for (const [key, item] of Object.entries(over)) all.set(key.toLowerCase(), merged(all.get(key.toLowerCase()), item));
  return Object.fromEntries(all);
}

function databasesOf(folder: string, connection: z.infer<typeof Connection> | null | undefined): Database[] {
  if (!connection) return [];
  const { type, database, catalogs, host } = connection;
  if (type === 'postgres' && host && database)
    return [{ catalog: database, server: { ...connection, host, database } }];
  if (type !== 'duckdb') return [];
  return Object.entries(catalogs ?? (database ? { [catalogOf(database)]: database } : {})).flatMap(
    ([catalog, place]) => {
      const path = typeof place === 'string' ? place : place.path;
      return path === ':memory:' ? [] : { catalog, file: resolve(folder, path) };
    },
  );
}
