import type { Engine } from '#engine';
import { DriftlineError, listed } from '#model';
import type { Databases, ListedTable } from '../source.js';
import { SOURCES } from '../sources.js';
import { withoutCredentials } from './credentials.js';
import { joinName, splitName } from './table-name.js';

export interface InDatabase {
  databases: Databases;
  database: string;
  /** What follows the `#`. */
  tableName?: string;
}

/** The database that a reference lies in, if it lies in one. */
export async function databaseOf(reference: string, baseFolder = '.'): Promise<InDatabase | undefined> {
  for (const { databases } of SOURCES) {
    const found = await databases?.split(reference, baseFolder);
    if (databases && found) return { databases, ...found };
  }
  return undefined;
}

/** The tables and views of the schema that follows the `#`, by their own names. An exact spelling wins over another case. */
export async function schemaTables(
  engine: Engine,
  { databases, database, tableName = '' }: InDatabase,
): Promise<ListedTable[]> {
  const all = (await databases.tables(engine, database)).map((table) => {
    const parts = splitName(table.reference.slice(database.length + 1));
    return { table: { ...table, name: joinName(parts.slice(-1)) }, schema: joinName(parts.slice(0, -1)), parts };
  });
  const wanted = joinName(splitName(tableName));
  const schemas = [...new Set(all.map(({ schema }) => schema))];
  const alike = schemas.filter((schema) => schema.toLowerCase() === wanted.toLowerCase());
  const found = alike.length === 1 ? alike[0] : alike.find((schema) => schema === wanted);
  if (found !== undefined) return all.filter(({ schema }) => schema === found).map(({ table }) => table);

  const isTable = all.some(({ table, parts }) => [table.name, joinName(parts)].includes(wanted));
  const known = schemas.length > 0 ? `It has tables in ${listed(schemas)}.` : 'It has no tables at all.';
  const advice = isTable ? 'That is a table, so leave out --dataset and --table.' : known;
  const message = `${withoutCredentials(database)} has no schema ${wanted} that holds a table or view. ${advice}`;
  throw new DriftlineError('table_not_found', message);
}
