import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { join, name, sql, value, type Engine, type Sql } from '#engine';
import { DriftlineError, groupBy, listed } from '#model';
import { exists } from '#storage';
import { withoutCredentials } from '../database/credentials.js';
import type { TableName } from '../database/table-name.js';
import { duckdbTables, withDuckdb } from '../formats/duckdb/duckdb-file.js';
import { withPostgres } from '../formats/postgres/postgres-session.js';
import { reachPostgres } from './postgres-target.js';
import type { SqlmeshProject } from './sqlmesh-project.js';

const fromJson = <T>(schema: z.ZodType<T>): z.ZodType<T> => z.preprocess((text) => JSON.parse(String(text)), schema);
const text = z.string().nullish();
/** Older releases store the text alone. */
const Code = z.union([z.string(), z.object({ sql: z.string() }).transform((code) => code.sql)]);
const Statements = z.array(Code).nullish();

const Version = z.object({
  name: z.string(),
  version: text,
  fingerprint: z.unknown().optional(),
  physical_schema: text,
  table_naming_convention: text,
  node_type: text,
  parents: z.array(z.object({ name: z.string() })).default([]),
});
export type Version = z.infer<typeof Version>;

const Definition = z.object({
  kind: z.looseObject({ name: z.string() }).default({ name: 'VIEW' }),
  dialect: text,
  owner: text,
  stamp: text,
  query: Code.nullish(),
  pre_statements: Statements,
  post_statements: Statements,
  grains: z.array(z.string()).default([]),
  columns: z.record(z.string(), z.string()).nullish(),
  python_env: z.record(z.string(), z.object({ payload: z.string(), is_metadata: z.boolean().nullish() })).default({}),
  jinja_macros: z.object({ root_macros: z.record(z.string(), z.unknown()).nullish() }).nullish(),
});
/** A model as SQLMesh stores it. */
export type SqlmeshDefinition = z.infer<typeof Definition>;

const Snapshot = z.object({
  name: z.string(),
  version: text,
  snapshot: fromJson(z.looseObject({ node: z.unknown() })),
});

const Environment = z.object({
  name: z.string(),
  suffix_target: text,
  catalog_name_override: text,
  finalized_ts: z.unknown().optional(),
  snapshots: fromJson(z.array(Version)),
});
export type Environment = z.infer<typeof Environment>;

export interface State {
  prod: Environment | undefined;
  /** Those that were asked for, each with its models. */
  chosen: { environment: Environment; models: { version: Version; definition: SqlmeshDefinition }[] }[];
}

type Query = (query: Sql) => Promise<unknown[]>;

/** What the state's `_environments` and `_snapshots` say of these environments. */
export async function readState(engine: Engine, project: SqlmeshProject, wanted: string[]): Promise<State> {
  const { state: home, stateSchema } = project;
  const requireState = (place: string, tables: TableName[]): void => {
    if (tables.some(({ schema, table }) => schema === stateSchema && table === '_environments')) return;
    throw new DriftlineError('environment_not_found', `${place} holds no SQLMesh state. Run "sqlmesh plan" first.`);
  };
  if ('server' in home) {
    const { url, tables } = await reachPostgres(engine, home.server);
    const place = withoutCredentials(url);
    requireState(place, tables);
    return withPostgres(engine, url, (session) =>
      stateIn(place, (query) => session.rows(query), name(stateSchema), wanted),
    );
  }
  if (!(await exists(home.file))) requireState(home.file, []);
  return withDuckdb(engine, home, async (database) => {
    requireState(home.file, await duckdbTables(database));
    const schema = sql`${name(database.catalog)}.${name(stateSchema)}`;
    return stateIn(home.file, (query) => database.reader.rows(query), schema, wanted);
  });
}

async function stateIn(place: string, rows: Query, schema: Sql, wanted: string[]): Promise<State> {
  try {
    const environments = z.array(Environment).parse(await rows(sql`select * from ${schema}._environments`));
    const chosen = wanted.map((one) => environmentOf(environments, one));
    const versions = new Set(chosen.flatMap(({ snapshots }) => snapshots.map(({ version }) => version ?? '')));
    const stored = await rows(sql`
      select name, version, snapshot from ${schema}._snapshots
      where version in (${join([...versions, ''].map((version) => value(version)))}) order by updated_ts desc`);
    const byName = groupBy(z.array(Snapshot).parse(stored), (row) => row.name);
    // Several snapshots share a version where an edit kept the table.
    const definitionOf = ({ name: model, fingerprint }: Version): SqlmeshDefinition =>
      Definition.parse(
        byName.get(model)?.find(({ snapshot }) => isDeepStrictEqual(snapshot['fingerprint'], fingerprint))?.snapshot
          .node ?? {},
      );
    return {
      prod: environments.find((environment) => environment.name === 'prod'),
      chosen: chosen.map((environment) => ({
        environment,
        models: environment.snapshots
          .filter((version) => version.node_type !== 'audit')
          .map((version) => ({ version, definition: definitionOf(version) })),
      })),
    };
  } catch (cause) {
    if (cause instanceof DriftlineError) throw cause;
    const advice = 'Run "sqlmesh migrate", or name the environments under "environments" in driftline.yaml.';
    const message = `${place} holds SQLMesh state in a form that is not read. ${advice}`;
    throw new DriftlineError('database_error', message, { cause });
  }
}

function environmentOf(environments: Environment[], wanted: string): Environment {
  // SQLMesh stores a name in lower case, with `_` for anything but letters and digits.
  const found = environments.find((environment) => environment.name === wanted.replaceAll(/\W/g, '_').toLowerCase());
  if (found) return found;
  const known = listed(environments.map((environment) => environment.name));
  throw new DriftlineError('environment_not_found', `SQLMesh has no environment "${wanted}". It has ${known}.`);
}
