import { join, literal, sql, type Sql } from '#engine';
import type { PostgresSession } from './postgres-session.js';

/** The settings that fix how values are spelt. */
const SPELLING: [Sql, string][] = [
  [sql`search_path`, 'pg_catalog, public'],
  [sql`DateStyle`, 'ISO, YMD'],
  [sql`IntervalStyle`, 'iso_8601'],
  [sql`TimeZone`, 'UTC'],
  [sql`extra_float_digits`, '3'],
  [sql`bytea_output`, 'hex'],
  [sql`lc_monetary`, 'C'],
];

const SETTINGS = join(SPELLING.map(([name, value]) => sql`pg_catalog.set_config('${name}', ${literal(value)}, true)`));

/** Until the transaction ends. It changes what a view computes. */
export async function fixSpelling(session: PostgresSession): Promise<void> {
  await session.rows(sql`select ${SETTINGS}`);
}

/**
 * Has `run` select `columns` from a table, known to them as `source`, under the settings that fix their spelling. The same
 * settings decide what a view computes, such as an instant's day. So a view's rows are all computed first, under the
 * database's own settings, as for any other reader.
 */
export async function withFixedSpelling<T>(
  session: PostgresSession,
  { table, isView }: { table: Sql; isView: boolean },
  columns: Sql,
  run: (query: Sql) => Promise<T>,
): Promise<T> {
  if (!isView) await fixSpelling(session);
  // The server runs a subquery that names no column once, before it gives out the first row.
  const result = await run(
    isView
      ? sql`with source as (select * from ${table}) select ${columns} from source
          where (select pg_catalog.concat(count(*), ${SETTINGS}) from source) <> ''`
      : sql`select ${columns} from ${table} source`,
  );
  await session.rows(
    join(
      SPELLING.map(([name]) => sql`set local ${name} to default`),
      sql`; `,
    ),
  );
  return result;
}
