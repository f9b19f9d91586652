import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { sql, type Engine } from '#engine';
import { messageOf } from '#model';
import { joinName, type TableName } from '../database/table-name.js';
import { withPostgres } from '../formats/postgres/postgres-session.js';

/** How another tool connects to PostgreSQL, in libpq's terms. */
export interface PostgresTarget {
  host: string;
  port?: string;
  database: string;
  user?: string;
  password?: string;
  role?: string;
  sslmode?: string;
  sslrootcert?: string;
  sslcert?: string;
  sslkey?: string;
}

export interface ReachedTable extends TableName {
  /** With any password. */
  reference: string;
  /** In a server: its size with its partitions or, for a view, that of the tables which it reads. */
  bytes?: number;
}

/** Connects as libpq would, and lists the tables and views that the role may read. `url` holds the password. */
export async function reachPostgres(
  engine: Engine,
  target: PostgresTarget,
): Promise<{ url: string; tables: ReachedTable[] }> {
  const sslmode = target.host.startsWith('/') ? 'disable' : target.sslmode || process.env['PGSSLMODE'] || 'prefer';
  if (sslmode !== 'prefer' && sslmode !== 'allow') return listTables(engine, { ...target, sslmode });
  // The driver never falls back to a plain connection by itself.
  return listTables(engine, { ...target, sslmode: 'require' }).catch((error: unknown) => {
    if (!/does not support SSL|pg_hba\.conf/.test(messageOf(error))) throw error;
    return listTables(engine, { ...target, sslmode: 'disable' });
  });
}

async function listTables(engine: Engine, target: PostgresTarget): Promise<{ url: string; tables: ReachedTable[] }> {
  const url = urlOf(target, false);
  const rows = await withPostgres(engine, url, (session) =>
    session.rows<TableName & { bytes: number; hasPolicies: boolean }>(sql`
      with recursive reads (reader, part) as (
        select inhparent, inhrelid from pg_inherits
        union
        select ev_class, refobjid from pg_rewrite r
        join pg_class v on v.oid = ev_class and relkind = 'v'
        join pg_depend on classid = 'pg_rewrite'::regclass and objid = r.oid and refclassid = 'pg_class'::regclass
      ), parts (whole, part) as (
        select oid, oid from pg_class where relkind in ('r', 'p', 'v', 'm', 'f')
        union
        select whole, reads.part from parts join reads on reader = parts.part
      )
      select nspname as "schema", c.relname as "table", bool_or(p.relrowsecurity) as "hasPolicies",
        coalesce(sum(pg_table_size(part)), 0)::float8 as bytes
      from parts join pg_class c on c.oid = whole join pg_class p on p.oid = part
      join pg_namespace n on n.oid = c.relnamespace
      where nspname !~ '^pg_' and nspname <> 'information_schema'
        and has_schema_privilege(n.oid, 'usage') and has_table_privilege(c.oid, 'select')
      group by 1, 2`),
  );
  const tables = rows.map(({ hasPolicies, ...table }) => ({
    ...table,
    // The rows that count are those that the tool saw under the same role.
    reference: `${urlOf(target, hasPolicies)}#${joinName([table.schema, table.table])}`,
  }));
  return { url, tables };
}

function urlOf(target: PostgresTarget, withPolicies: boolean): string {
  const { host, port, database, user = '', password, role } = target;
  const query = new URLSearchParams(tlsOf(target));
  const options = [role && `-c role=${role.replaceAll(/[\s\\]/g, '\\$&')}`, withPolicies && '-c row_security=on'];
  if (options.some(Boolean)) query.set('options', options.filter(Boolean).join(' '));
  const login = [user, ...(password ? [password] : [])].map(encodeURIComponent).join(':');
  const address = /^[\da-f]*:[\da-f:.]*$/i.test(host) ? `[${host}]` : encodeURIComponent(host);
  return `postgres://${login && `${login}@`}${address}${port ? `:${encodeURIComponent(port)}` : ''}/${encodeURIComponent(database)}?${query.toString()}`;
}

function tlsOf({ sslmode = 'disable', sslcert, sslkey, ...target }: PostgresTarget): Record<string, string> {
  if (sslmode === 'disable') return { sslmode };
  const own = join(homedir(), '.postgresql', 'root.crt');
  const root = target.sslrootcert ?? process.env['PGSSLROOTCERT'] ?? (existsSync(own) ? own : undefined);
  const files = {
    ...(root && root !== 'system' && { sslrootcert: root }),
    ...(sslcert && { sslcert }),
    ...(sslkey && { sslkey }),
  };
  return { sslmode, uselibpqcompat: 'true', ...files };
}
