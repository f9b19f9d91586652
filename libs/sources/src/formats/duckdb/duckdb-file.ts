import { basename } from 'node:path';
import { Engine, join, literal, name, sql, value, type Sql } from '#engine';
import { DriftlineError, messageOf, type PinnedFile } from '#model';
import { currentRoots, openPlaces, readRange, statObject } from '#storage';
import type { TableName } from '../../database/table-name.js';

export const DUCKDB_SCHEMA = 'main';

const RESERVED_CATALOGS = ['', 'memory', 'main', 'system', 'temp'];

/** A DuckDB file, attached read-only to an engine of its own. */
export interface OpenDuckdb {
  reader: Engine;
  catalog: string;
}

export interface DuckdbTable extends TableName {
  isView: boolean;
  key: string[] | null;
}

export async function isDuckdbFile(location: string): Promise<boolean> {
  return (await statObject(location)) !== undefined && (await readRange(location, 8, 4)).toString('latin1') === 'DUCK';
}

/** The file and its write-ahead log, which holds the commits since the last checkpoint. */
export async function duckdbFiles(file: string): Promise<PinnedFile[]> {
  const files = [];
  for (const location of [file, `${file}.wal`]) {
    const info = await statObject(location);
    if (info) files.push({ path: basename(location), location, bytes: info.bytes, stamp: info.stamp });
  }
  return files;
}

/** The name that DuckDB gives a file's catalog, and that its views may therefore use. */
export function catalogOf(file: string): string {
  return basename(file).split('.').find(Boolean) ?? '';
}

/**
 * Holds the file only for the length of `work`. On an engine of its own it can have the catalog name that its views
 * expect, whatever else is open, and can be kept from all files but those under the roots and `output`.
 */
export async function withDuckdb<T>(
  engine: Engine,
  { file, catalog: wanted = catalogOf(file), output }: { file: string; catalog?: string; output?: string },
  work: (database: OpenDuckdb) => Promise<T>,
): Promise<T> {
  const catalog = RESERVED_CATALOGS.includes(wanted.toLowerCase()) ? `${wanted}_db` : wanted;
  const [memory] = await engine.rows<{ limit: string }>(sql`select current_setting('memory_limit') as "limit"`);
  return Engine.with({ signal: engine.signal, memoryLimit: memory?.limit }, async (reader) => {
    await reader
      .run(sql`attach ${literal(file)} as ${name(catalog)} (read_only, type duckdb)`)
      .catch((cause: unknown) => {
        engine.signal?.throwIfAborted();
        throw cannotAttach(file, cause);
      });
    if (currentRoots()) {
      const { folders, files } = await openPlaces();
      await reader.run(sql`
        set allowed_directories = ${listOf(folders)};
        set allowed_paths = ${listOf(output === undefined ? files : [...files, output])};
        set enable_external_access = false;
        set lock_configuration = true`);
    }
    return work({ reader, catalog });
  });
}

export function duckdbTables({ reader, catalog }: OpenDuckdb): Promise<DuckdbTable[]> {
  const own = sql`database_name = ${value(catalog)}`;
  return reader.rows<DuckdbTable>(sql`
    select schema_name as "schema", table_name as "table", false as "isView", constraint_column_names as "key"
    from duckdb_tables()
    left join (from duckdb_constraints() where constraint_type = 'PRIMARY KEY')
      using (database_name, schema_name, table_name)
    where ${own}
    union all
    select schema_name, view_name, true, null from duckdb_views() where ${own} and not internal
    order by 1, 2`);
}

/** DuckDB's message without the query that follows it. */
export function reasonOf(error: unknown): string {
  return messageOf(error)
    .replace(/\n.*/s, '')
    .replace(/^[\w ]*Error: /, '')
    .replace(/[.!]$/, '');
}

const listOf = (texts: readonly string[]): Sql => sql`[${join(texts.map(literal))}]`;

function cannotAttach(file: string, cause: unknown): DriftlineError {
  const reason = reasonOf(cause);
  if (reason.includes('Could not set lock')) {
    const holder = /\(PID \d+\)/.exec(reason)?.[0];
    const writer = holder ? `Another process ${holder}` : 'Another process';
    const message = `${writer} has ${file} open for writing. Close it there, or wait until it has finished.`;
    return new DriftlineError('database_locked', message, { cause });
  }
  const message = `${file} cannot be opened as a DuckDB database (${reason}). Check the path, and the step that wrote it.`;
  return new DriftlineError(reason.includes('Permission denied') ? 'file_unreadable' : 'corrupt_file', message, {
    cause,
  });
}
