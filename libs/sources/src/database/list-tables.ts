import { resolve } from 'node:path';
import type { Engine } from '#engine';
import { isPostgresUrl } from './credentials.js';
import { DUCKDB_SCHEMA, duckdbTables, isDuckdbFile, withDuckdb } from '../formats/duckdb/duckdb-file.js';
import { POSTGRES_SCHEMA, postgresTables } from '../formats/postgres/postgres-catalog.js';
import { splitUrl, withPostgres } from '../formats/postgres/postgres-session.js';
import { joinName, shortName, type TableName } from './table-name.js';

export interface DatabaseTable {
  /** `schema.table`, without `main.` or `public.`. */
  name: string;
  /** With any password that was given. Show it through `withoutCredentials`. */
  reference: string;
  /** The primary key. */
  key?: string[];
}

/** Every user table and view of a DuckDB file or a PostgreSQL URL with no `#`. Undefined for any other reference. */
export async function listDatabaseTables(engine: Engine, reference: string): Promise<DatabaseTable[] | undefined> {
  const listed = (tables: (TableName & { key: string[] | null })[], defaultSchema: string): DatabaseTable[] =>
    tables.map((table) => ({
      name: shortName(table, defaultSchema),
      reference: `${reference}#${joinName([table.schema, table.table])}`,
      ...(table.key && { key: table.key }),
    }));
  if (isPostgresUrl(reference)) {
    if (splitUrl(reference).tableName !== undefined) return undefined;
    const tables = await withPostgres(engine, reference, postgresTables);
    return listed(
      tables.filter(({ isPart }) => !isPart),
      POSTGRES_SCHEMA,
    );
  }
  const file = resolve(reference);
  return (await isDuckdbFile(file))
    ? listed(await withDuckdb(engine, { file }, duckdbTables), DUCKDB_SCHEMA)
    : undefined;
}
