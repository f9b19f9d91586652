import { sql, value } from '#engine';
import type { PostgresSession } from './postgres-session.js';
import type { TableName } from '../../database/table-name.js';

export const POSTGRES_SCHEMA = 'public';

export interface PostgresTable extends TableName {
  /** A partition, whose rows its parent also has, or an extension's own table. */
  isPart: boolean;
  key: string[] | null;
}

/** A column, with domains and arrays resolved to the type of the values within. */
export interface PostgresColumn {
  name: string;
  /** Null for a type that is not built in. */
  baseType: string | null;
  /** Such as a numeric's precision and scale. -1 where there is none. */
  modifier: number;
  isArray: boolean;
  /** Its type is known to have the same text under any settings. */
  isSpeltAlike: boolean;
}

export function postgresTables(session: PostgresSession): Promise<PostgresTable[]> {
  return session.rows(sql`
    select nspname as "schema", relname as "table",
      relispartition or exists (
        select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e') as "isPart",
      (select array_agg(attname::text order by array_position(conkey, attnum))
        from pg_constraint join pg_attribute on attrelid = conrelid and attnum = any(conkey)
        where conrelid = c.oid and contype = 'p') as "key"
    from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'p', 'v', 'm', 'f') and nspname !~ '^pg_' and nspname <> 'information_schema'
    order by 1, 2`);
}

export function postgresColumns(session: PostgresSession, { schema, table }: TableName): Promise<PostgresColumn[]> {
  // `box` arrays have another delimiter, and `int2vector` only looks like an array. Both stay whole, as text.
  return session.rows(sql`
    with recursive steps as (
      select attnum, attname, atttypid as type_id, atttypmod as modifier, false as is_array, 0 as step
      from pg_attribute join pg_class c on c.oid = attrelid join pg_namespace n on n.oid = relnamespace
      where nspname = ${value(schema)} and relname = ${value(table)} and attnum > 0 and not attisdropped
      union all
      select attnum, attname, coalesce(element.oid, t.typbasetype),
        greatest(modifier, t.typtypmod), is_array or element.oid is not null, step + 1
      from steps join pg_type t on t.oid = type_id left join pg_type element on element.typarray = t.oid
      where t.typtype = 'd' or (element.typdelim = ',' and not is_array))
    select distinct on (attnum) attname as "name", modifier, is_array as "isArray",
      case when typnamespace = 'pg_catalog'::regnamespace then typname end as "baseType",
      typtype = 'e' or typname in ('text', 'varchar', 'bpchar', 'char', 'name', 'citext', 'json', 'jsonb', 'xml', 'bool', 'int2',
        'int4', 'int8', 'numeric', 'uuid', 'oid', 'inet', 'cidr', 'macaddr', 'bit', 'varbit', 'tsvector', 'hstore', 'ltree',
        'int4range', 'int8range', 'numrange') as "isSpeltAlike"
    from steps join pg_type t on t.oid = type_id
    order by attnum, step desc`);
}

export async function isPostgresView(session: PostgresSession, { schema, table }: TableName): Promise<boolean> {
  const views = await session.rows(
    sql`select from pg_views where schemaname = ${value(schema)} and viewname = ${value(table)}`,
  );
  return views.length > 0;
}

/** The users' tables that nobody can truncate, drop or rename until the session ends. */
export function lockedTables(session: PostgresSession): Promise<{ relation: number }[]> {
  return session.rows(sql`
    select distinct relation from pg_locks join pg_class c on c.oid = relation
    where pid = pg_backend_pid() and relkind in ('r', 'm') and relnamespace <> 'pg_catalog'::regnamespace order by 1`);
}
