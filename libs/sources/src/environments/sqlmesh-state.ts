import { z } from 'zod';
import { Engine, name, sql } from '#engine';
import { DriftlineError, listed } from '#model';
import { catalogOf, duckdbTables, withDuckdb } from '../formats/duckdb/duckdb-file.js';
import { findTable, joinName, splitName } from '../database/table-name.js';
import type { SqlmeshCatalogs } from './sqlmesh-project.js';

const fromJson = <T>(schema: z.ZodType<T>): z.ZodType<T> => z.preprocess((text) => JSON.parse(String(text)), schema);
const Version = z.object({ name: z.string(), version: z.string().nullish(), physical_schema: z.string().nullish() });
const Environment = z.object({
  name: z.string(),
  suffix_target: z.string().nullish(),
  snapshots: fromJson(z.array(Version)),
});
type Environment = z.infer<typeof Environment>;

interface State {
  environments: Environment[];
  /** Each stored version's first grain, the newest first. */
  grains: { name: string; version: string; grain: string | null }[];
}

/** A model's relation in two environments, and its grain as the key. */
export function sqlmeshTables(
  { data, state: stateCatalog }: SqlmeshCatalogs,
  left: string,
  right: string,
  modelName: string,
): Promise<{ left: string; right: string; key?: string[] }> {
  return Engine.with({}, async (engine) => {
    const state = await readState(engine, stateCatalog);
    const [before, after] = [environmentOf(state, left), environmentOf(state, right)];
    const parts = splitName(modelName);
    const models = [...new Set([...before.snapshots, ...after.snapshots].map((snapshot) => snapshot.name))]
      .map((fullName) => ({ fullName, path: splitName(fullName) }))
      .map(({ fullName, path }) => ({ fullName, catalog: path.at(-3), schema: path.at(-2) ?? '', table: path.at(-1)! }))
      .filter(({ catalog }) => parts.length < 3 || catalog === parts[0]);
    const [namesake, another] = models.filter(({ table }) => table === parts[0]);
    const onlySchema = namesake && !another ? namesake.schema : 'main';
    const { fullName, schema, table, ...model } = findTable(models, parts.slice(-2), onlySchema, 'The SQLMesh project');
    const home = data.find(({ catalog }) => catalog.toLowerCase() === model.catalog) ?? data[0];
    const relations = await withDuckdb(engine, home, duckdbTables);
    const versionIn = ({ snapshots }: Environment): z.infer<typeof Version> | undefined =>
      snapshots.find((snapshot) => snapshot.name === fullName);

    function referenceIn(environment: Environment): string {
      const snapshot = versionIn(environment);
      const suffix = environment.name === 'prod' ? '' : `__${environment.name}`;
      const view = environment.suffix_target === 'table' ? [schema, table + suffix] : [schema + suffix, table];
      // An environment has views only for the models it changed. For the rest it holds a version, which prod may have left.
      const physical = [snapshot?.physical_schema ?? '', `${schema}__${table}__${snapshot?.version}`];
      const isProds = state.environments.some(
        (other) => other.name === 'prod' && versionIn(other)?.version === snapshot?.version,
      );
      const found = [view, ...(isProds ? [[schema, table]] : []), physical].find((candidate) =>
        relations.some((relation) => relation.schema === candidate[0] && relation.table === candidate[1]),
      );
      if (snapshot && found) {
        return `${home.file}#${joinName(home.catalog === catalogOf(home.file) ? found : [home.catalog, ...found])}`;
      }
      const message = `The SQLMesh environment "${environment.name}" has no table for ${schema}.${table}. Plan it there first.`;
      throw new DriftlineError('table_not_found', message);
    }

    const references = { left: referenceIn(before), right: referenceIn(after) };
    const [grain] = [after, before].flatMap(
      (side) =>
        state.grains.find((row) => row.name === fullName && row.version === versionIn(side)?.version)?.grain ?? [],
    );
    const key = grain === undefined ? undefined : grainColumns(grain);
    return key ? { ...references, key } : references;
  });
}

function readState(engine: Engine, home: SqlmeshCatalogs['state']): Promise<State> {
  return withDuckdb(engine, home, async (database) => {
    const tables = await duckdbTables(database);
    if (!tables.some(({ schema, table }) => schema === 'sqlmesh' && table === '_environments')) {
      throw new DriftlineError(
        'environment_not_found',
        `${home.file} holds no SQLMesh state. Run "sqlmesh plan" first.`,
      );
    }
    const state = sql`${name(database.catalog)}.sqlmesh`;
    try {
      return {
        environments: z.array(Environment).parse(await database.reader.rows(sql`select * from ${state}._environments`)),
        grains: await database.reader.rows(sql`
          select name, version, snapshot ->> '$.node.grains[0]' as grain from ${state}._snapshots order by updated_ts desc`),
      };
    } catch (cause) {
      const advice = 'Run "sqlmesh migrate", or name the environments under "environments" in driftline.yaml.';
      throw new DriftlineError(
        'database_error',
        `${home.file} holds SQLMesh state in a form that is not read. ${advice}`,
        { cause },
      );
    }
  });
}

function environmentOf({ environments }: State, wanted: string): Environment {
  // SQLMesh stores a name in lower case, with `_` for anything but letters and digits.
  const found = environments.find((environment) => environment.name === wanted.replaceAll(/\W/g, '_').toLowerCase());
  if (found) return found;
  const known = listed(environments.map((environment) => environment.name));
  throw new DriftlineError('environment_not_found', `SQLMesh has no environment "${wanted}". It has ${known}.`);
}

/** The columns of `id` or `(id, "event date")`. Undefined for a grain that is an expression. */
function grainColumns(grain: string): string[] | undefined {
  const items = grain.replace(/^[([](.*)[)\]]$/s, '$1').match(/(?:"(?:[^"]|"")*"|[^,"])+/g) ?? [];
  const names = items.map((item) => item.trim());
  const arePlain = names.length > 0 && names.every((item) => /^("([^"]|"")+"|[\p{L}\p{N}_]+)$/u.test(item));
  return arePlain ? names.flatMap(splitName) : undefined;
}
