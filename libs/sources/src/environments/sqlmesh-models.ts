import { createHash } from 'node:crypto';
import { Engine } from '#engine';
import { joinName, splitName } from '../database/table-name.js';
import { catalogOf, duckdbTables, isDuckdbFile, withDuckdb } from '../formats/duckdb/duckdb-file.js';
import { reachPostgres, type ReachedTable } from './postgres-target.js';
import type { Database, SqlmeshProject } from './sqlmesh-project.js';
import { readState, type Environment, type SqlmeshDefinition, type Version } from './sqlmesh-state.js';

export interface SqlmeshEnvironment {
  name: string;
  /** False while a plan is applied, and after one that failed. */
  isFinished: boolean;
  models: SqlmeshModel[];
  /** The table that a query names so, as an external model would have it. */
  tableAt: (parts: string[]) => Pick<SqlmeshModel, 'name' | 'path' | 'table'>;
}

export interface SqlmeshModel {
  /** `schema.model`, after its catalog if that is not the default one. */
  name: string;
  /** Its full name in queries. */
  path: string[];
  /** The full name of its view in this environment. */
  view: string[];
  definition: SqlmeshDefinition;
  parents: string[];
  key: string[] | undefined;
  table: ReachedTable | undefined;
}

/** The models of some environments, each with the table that holds its rows there. */
export function sqlmeshEnvironments(project: SqlmeshProject, names: string[]): Promise<SqlmeshEnvironment[]> {
  return Engine.with({}, async (engine) => {
    const { prod, chosen } = await readState(engine, project, names);
    const tables = new Map<string, ReachedTable>();
    for (const database of project.data) {
      for (const table of await tablesOf(engine, database))
        tables.set(folded([database.catalog, table.schema, table.table]), table);
    }
    const home = project.data[0]?.catalog;
    const whole = (parts: string[]): string[] => (parts.length === 2 && home ? [home, ...parts] : parts);
    const found = (parts: string[]): ReachedTable | undefined => tables.get(folded(whole(parts)));
    const nameOf = (path: string[]): string =>
      joinName(path.length === 3 && path[0]?.toLowerCase() === home?.toLowerCase() ? path.slice(1) : path);
    const prods = new Map(prod?.snapshots.map(({ name, version }) => [name, version]));

    return chosen.map(({ environment, models }) => ({
      name: environment.name,
      isFinished: environment.finalized_ts !== null,
      tableAt(parts) {
        const table = found(parts);
        const path = table ? [...whole(parts).slice(0, 1), table.schema, table.table] : whole(parts);
        return { name: nameOf(path), path, table };
      },
      models: models.map(({ version, definition }) => {
        const path = splitName(version.name);
        const isExternal = definition.kind.name === 'EXTERNAL';
        const view = isExternal ? path : viewOf(path, environment);
        // An environment has views only for the models it changed. For the rest it holds a version, which prod may have left.
        const isProds = prod !== undefined && prods.get(version.name) === version.version;
        const places = [view, ...(isProds ? [viewOf(path, prod)] : []), physicalOf(path, version)];
        return {
          name: nameOf(path),
          path,
          view,
          definition,
          parents: version.parents.map((parent) => nameOf(splitName(parent.name))),
          key: keyOf(definition),
          table: definition.kind.name === 'EMBEDDED' ? undefined : places.map(found).find(Boolean),
        };
      }),
    }));
  });
}

const folded = (parts: string[]): string => joinName(parts).toLowerCase();

async function tablesOf(engine: Engine, database: Database): Promise<ReachedTable[]> {
  if ('server' in database) return (await reachPostgres(engine, database.server)).tables;
  const { file, catalog } = database;
  if (!(await isDuckdbFile(file))) return [];
  const prefix = catalog.toLowerCase() === catalogOf(file).toLowerCase() ? [] : [catalog];
  const tables = await withDuckdb(engine, database, duckdbTables);
  return tables.map(({ schema, table }) => ({
    schema,
    table,
    reference: `${file}#${joinName([...prefix, schema, table])}`,
  }));
}

function viewOf(
  path: string[],
  { name, suffix_target: target, catalog_name_override: catalog }: Environment,
): string[] {
  const parts = catalog && target !== 'catalog' ? [catalog, ...path.slice(-2)] : path;
  const at = parts.length - (target === 'table' ? 1 : target === 'catalog' ? 3 : 2);
  return parts.map((part, index) => (index === at && name !== 'prod' ? `${part}__${name}` : part));
}

function physicalOf(
  path: string[],
  { version, physical_schema: schema, table_naming_convention: naming }: Version,
): string[] {
  const words = path.slice(naming === 'table_only' ? -1 : -2).map((part) => part.replaceAll(/\W/g, '_'));
  const parts = [...path.slice(0, -2), schema ?? '', [...words, version].join('__')];
  if (naming !== 'hash_md5') return parts;
  return parts.with(-1, `sqlmesh_md5__${createHash('md5').update(parts.join('.')).digest('hex')}`);
}

/** The first grain, or else the unique key. A slowly changing dimension has a row for each state of its key. */
function keyOf({ grains, kind }: SqlmeshDefinition): string[] | undefined {
  const unique = [kind['unique_key'] ?? [], kind['valid_from_name'] ?? []].flat().map(String).join(', ');
  const candidates = kind.name.startsWith('SCD') ? [unique] : [...grains, unique];
  return candidates.map(sqlmeshColumns).find(Boolean);
}

/** The columns of `id` or `(id, "event date")`. Undefined for an expression. */
export function sqlmeshColumns(list: string): string[] | undefined {
  const items = list.replace(/^[([](.*)[)\]]$/s, '$1').match(/(?:"(?:[^"]|"")*"|[^,"])+/g) ?? [];
  const names = items.map((item) => item.trim());
  const arePlain = names.length > 0 && names.every((item) => /^("([^"]|"")+"|[\p{L}\p{N}_]+)$/u.test(item));
  return arePlain ? names.flatMap((item) => splitName(item.startsWith('"') ? item : item.toLowerCase())) : undefined;
}
