import { resolve } from 'node:path';
import { z } from 'zod';
import { readDocument } from '#config';
import { DriftlineError, type NonEmpty } from '#model';
import { exists } from '#storage';
import { catalogOf } from '../formats/duckdb/duckdb-file.js';

export interface Catalog {
  catalog: string;
  file: string;
}

export interface SqlmeshCatalogs {
  /** The default one first. */
  data: NonEmpty<Catalog>;
  state: Catalog;
}

const Connection = z.object({
  type: z.string(),
  database: z.string().nullish(),
  catalogs: z.record(z.string(), z.union([z.string(), z.object({ path: z.string() })])).nullish(),
});
const Gateway = z.object({ connection: Connection.nullish(), state_connection: Connection.nullish() });
const Project = z.object({
  gateways: z.record(z.string(), Gateway).default({}),
  default_gateway: z.string().nullish(),
});

/** The DuckDB files of the default gateway. Undefined where the folder is no SQLMesh project. */
export async function sqlmeshCatalogs(folder: string): Promise<SqlmeshCatalogs | undefined> {
  for (const file of [resolve(folder, 'config.yaml'), resolve(folder, 'config.yml')]) {
    if (!(await exists(file))) continue;
    const { gateways, default_gateway: chosen } = (await readDocument(file, Project, 'invalid_config')).value;
    const gateway = Object.entries(gateways).find(
      ([name]) => !chosen || name.toLowerCase() === chosen.toLowerCase(),
    )?.[1];
    if (!gateway) continue;
    const [first, ...others] = catalogsOf(folder, gateway.connection);
    const [state] = catalogsOf(folder, gateway.state_connection ?? gateway.connection);
    if (state && first) return { data: [first, ...others], state };
    const advice = 'Name the environments under "environments" in driftline.yaml.';
    throw new DriftlineError('invalid_config', `${file} does not keep its data and state in DuckDB files. ${advice}`);
  }
  return undefined;
}

function catalogsOf(folder: string, connection: z.infer<typeof Connection> | null | undefined): Catalog[] {
  if (connection?.type !== 'duckdb') return [];
  const { database, catalogs } = connection;
  return Object.entries(catalogs ?? (database ? { [catalogOf(database)]: database } : {})).flatMap(
    ([catalog, place]) => {
      const path = typeof place === 'string' ? place : place.path;
      return path === ':memory:' ? [] : { catalog, file: resolve(folder, path) };
    },
  );
}
