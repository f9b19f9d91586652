import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join as joinPath } from 'node:path';
import { join, name, sql, type Engine, type Sql } from '#engine';
import { columnAt } from '../../types/engine-type.js';
import { withoutCredentials } from '../../database/credentials.js';
import { requireNoVersion } from '../../database/database-source.js';
import { splitUrl, useCredentials } from '../../database/server-url.js';
import type { PinOptions } from '../../source.js';
import { toStored, writeExtract } from '../../database/extract.js';
import { withoutTrailingZeros } from '../../database/free-numeric.js';
import { mapElements, maxOfElements } from '../../database/lists.js';
import { POSTGRES_SCHEMA, postgresTables } from './postgres-catalog.js';
import { openExtract } from '../../database/extract-table.js';
import type { Table } from '../../table.js';
import { downloadRows, downloadTexts, type DownloadedColumn, type PostgresPin } from './postgres-download.js';
import { isPostgresUrl, requireAllowed, withPostgres, type PostgresSession } from './postgres-session.js';
import type { SurveyedColumn } from './postgres-survey.js';
import { declaredType, parseValue, typedColumn, type Survey, type TypedColumn } from './postgres-types.js';
import { findTable, joinName, splitName, tableNotNamed } from '../../database/table-name.js';

/** Finds the table. PostgreSQL keeps no past states, so its rows are those at the time the pin is opened. */
export async function pinPostgres(
  engine: Engine,
  reference: string,
  options: PinOptions,
): Promise<PostgresPin | undefined> {
  if (!isPostgresUrl(reference)) return undefined;
  requireNoVersion(options);
  const { url: fullUrl, tableName } = splitUrl(reference);
  const url = withoutCredentials(fullUrl);
  requireAllowed(fullUrl);
  if (!tableName) throw tableNotNamed(url, POSTGRES_SCHEMA);
  useCredentials(engine, reference);
  return withPostgres(engine, url, async (session) => {
    const { schema, table } = findTable(await postgresTables(session), splitName(tableName), POSTGRES_SCHEMA, url);
    const pin: PostgresPin = { format: 'postgres', uri: `${url}#${joinName([schema, table])}`, url, schema, table };
    if (!options.stamped) return pin;
    const [row] = await session.rows<{ stamp: string }>(sql`
      select concat(count(*), ':', sum(hashtextextended(row(source.*)::text, 0))) as stamp
      from ${name(schema)}.${name(table)} source`);
    return { ...pin, stamp: row?.stamp };
  });
}

export async function extractPostgres(engine: Engine, pin: PostgresPin, output: string): Promise<void> {
  const download = `${output}.json`;
  try {
    const { columns, source } = await downloadRows(engine, pin, download);
    const surveys = await survey(engine, columns, source);
    const surveyed = columns.map((column, index) => ({ ...column, ...surveys[`c${index}`] }));
    await writeTexts(engine, output, surveyed, source);
  } finally {
    await rm(download, { force: true });
  }
}

/** Copies a query's rows. Its `columns` take the types that a survey of their whole table gave them. */
export async function copyOfQuery(
  engine: Engine,
  session: PostgresSession,
  pin: PostgresPin,
  query: Sql,
  columns: SurveyedColumn[],
): Promise<Table> {
  const location = joinPath(engine.scratchFolder, `${randomUUID()}.parquet`);
  const download = `${location}.json`;
  try {
    const source = await downloadTexts(engine, session, { table: query, isView: false }, columns, download);
    await writeTexts(engine, location, columns, source);
  } finally {
    await rm(download, { force: true });
  }
  return openExtract(engine, pin, { path: 'rows.parquet', location }, 'in PostgreSQL');
}

function writeTexts(engine: Engine, output: string, columns: SurveyedColumn[], source: Sql): Promise<void> {
  const read = columns.map((column, index) => reading(column, textsAt(index), column));
  const warnings = read.flatMap(({ warning }) => warning ?? []);
  const manifest = { columns: read.map(({ column }) => column), ordered: false, warnings };
  return writeExtract(engine, output, manifest, read, source);
}

const textsAt = (index: number): Sql => sql`source.${columnAt(index)}`;

async function survey(engine: Engine, columns: DownloadedColumn[], source: Sql): Promise<Record<string, Survey>> {
  const surveys = columns.flatMap((column, index) => {
    const most = (measure: (text: Sql) => Sql): Sql => maxOfElements(textsAt(index), column.depth, measure);
    const type = declaredType(column);
    if (type?.kind === 'timestamp' || type?.kind === 'interval') {
      const unfit = most((text) => sql`${text} is not null and try(${parseValue(text, type)}) is null`);
      return [sql`{unfit: ${unfit}} as ${columnAt(index)}`];
    }
    if (column.baseType !== 'numeric') return [];
    return sql`{
      unfit: ${most((text) => sql`${text} in ('NaN', 'Infinity', '-Infinity')`)},
      whole: ${most((text) => sql`length(ltrim(split_part(${text}, '.', 1), '-0'))::integer`)},
      fraction: ${most((text) => sql`length(rtrim(split_part(${text}, '.', 2), '0'))::integer`)}} as ${columnAt(index)}`;
  });
  if (surveys.length === 0) return {};
  const [found = {}] = await engine.rows<Record<string, Survey>>(sql`select ${join(surveys)} from ${source}`);
  return found;
}

function reading(source: DownloadedColumn, texts: Sql, found: Survey): TypedColumn & { stored: Sql } {
  const typed = typedColumn(source, found);
  const { depth } = source;
  const type = declaredType(source);
  if (source.isArray && depth === 0) return { ...typed, stored: texts };
  if (!type) return { ...typed, stored: mapElements(texts, depth, withoutTrailingZeros) };
  if (found.unfit) return { ...typed, stored: texts };
  const values = mapElements(texts, depth, (element) => parseValue(element, type));
  return { ...typed, stored: toStored(values, typed.column.type) };
}
