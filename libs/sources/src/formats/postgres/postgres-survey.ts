import { join, name, only, sql, type Engine, type Sql } from '#engine';
import { DriftlineError } from '#model';
import { tableInPlace } from '../../database/in-place.js';
import type { Table } from '../../table.js';
import { postgresColumns, type PostgresColumn } from './postgres-catalog.js';
import { depthOf, type DownloadedColumn, type PostgresPin } from './postgres-download.js';
import { withPostgres, type PostgresSession } from './postgres-session.js';
import { typedColumn, type Survey } from './postgres-types.js';

export type SurveyedColumn = DownloadedColumn & Survey;

export interface SurveyedTable {
  table: Table;
  columns: SurveyedColumn[];
}

/** Undefined on a server that lacks the functions for it. */
export function describePostgres(engine: Engine, pin: PostgresPin, counted: boolean): Promise<Table | undefined> {
  return withPostgres(engine, pin.url, async (session) => {
    const { isAble } = only(
      await session.rows<{ isAble: boolean }>(sql`
        select current_setting('server_version_num')::integer >= 140000 and version() like 'PostgreSQL %' as "isAble"`),
    );
    return isAble ? (await surveyPostgres(session, pin, counted)).table : undefined;
  });
}

/** What an extract would say of the table, from one scan on the server. Unless `counted`, the scan meets no row. */
export async function surveyPostgres(
  session: PostgresSession,
  pin: PostgresPin,
  counted = true,
): Promise<SurveyedTable> {
  const table = sql`${name(pin.schema)}.${name(pin.table)}`;
  await session.rows(sql`select * from ${table} limit 0`);
  const declared = await postgresColumns(session, pin);
  if (declared.length === 0) {
    throw new DriftlineError('unsupported_table', `${pin.uri} has no columns. Check the step that wrote it.`);
  }
  const { rows, surveys } = only(
    await session.rows<{ rows: string; surveys: (Survey & { depth?: number })[] }>(sql`
      select count(*) as rows, array[${join(declared.map(surveyOf))}] as surveys
      from ${counted ? table : sql`(select * from ${table} limit 0)`} source`),
  );
  const columns = declared.map((column, index) => ({ ...column, depth: 0, ...surveys[index] }));
  const typed = columns.map((column) => typedColumn(column, column));
  const warnings = typed.flatMap(({ warning }) => warning ?? []);
  return {
    table: tableInPlace(
      pin,
      typed.map(({ column }) => column),
      Number(rows),
      warnings,
    ),
    columns,
  };
}

function surveyOf(column: PostgresColumn): Sql {
  const value = sql`source.${name(column.name)}`;
  const most = (aggregate: Sql, measure: (element: Sql) => Sql): Sql =>
    column.isArray
      ? sql`${aggregate}((select ${aggregate}(${measure(sql`element`)}) from unnest(${value}) element))`
      : sql`${aggregate}(${measure(value)})`;
  const unfit = (test: (element: Sql) => Sql): Sql => sql`'unfit', ${most(sql`bool_or`, test)}`;
  const facts = column.isArray ? [sql`'depth', ${depthOf(value)}`] : [];
  if (column.baseType === 'interval') facts.push(unfit((span) => sql`not isfinite(${span})`));
  if (column.baseType === 'timestamp' || column.baseType === 'timestamptz') {
    // The last that 64 bits of microseconds since 1970 can hold.
    facts.push(unfit((moment) => sql`${moment} > '294247-01-10 04:00:54.775806+00' and isfinite(${moment})`));
  }
  // NaN sorts after every number.
  if (column.baseType === 'numeric' && column.modifier >= 0) facts.push(unfit((number) => sql`${number} = 'NaN'`));
  if (column.baseType === 'numeric' && column.modifier < 0) {
    const largest = most(sql`max`, (number) => sql`abs(${number})`);
    facts.push(
      sql`'unfit', ${largest} >= 'Infinity', 'whole', length(ltrim(trunc(${largest})::text, '0'))`,
      sql`'fraction', ${most(sql`max`, (number) => sql`min_scale(${number})`)}`,
    );
  }
  return sql`json_build_object(${join(facts)})`;
}
