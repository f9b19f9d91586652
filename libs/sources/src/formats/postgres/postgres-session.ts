import type { Readable } from 'node:stream';
import { variableIn } from '#config';
import { sql, type Engine, type Sql } from '#engine';
import { codeOf, DriftlineError, messageOf } from '#model';
import { currentRoots, withPostgresCertificates } from '#storage';
import { unfilledVariable } from '../../missing-table.js';
import { isWellFormedUrl, withoutCredentials } from '../../database/credentials.js';

/** One read-only transaction, which keeps its locks. Each query sees the database as it is when that starts. */
export interface PostgresSession {
  rows<T>(query: Sql): Promise<T[]>;
  /** The output of a `copy … to stdout`. */
  copy(statement: Sql): Readable;
}

const CONNECT_TIMEOUT_S = 15;

// A snapshot for the whole transaction would be older than its locks, and so miss the rows of a table that was truncated
// and loaded, or swapped in, while it waited. With `row_security` off, a policy that would hide rows raises an error.
const BEGIN = sql`
  begin isolation level read committed read only;
  set local client_encoding = 'UTF8';
  select pg_catalog.set_config(name, 'off', true) from pg_catalog.pg_settings
    where name = 'row_security' and source <> 'client'`;

/** Pins hold no password. Each engine knows the full URLs that it was given, by their public form. */
const fullUrls = new WeakMap<Engine, Map<string, string>>();

export const isPostgresUrl = (reference: string): boolean => /^postgres(ql)?:\/\//i.test(reference);

export function useCredentials(engine: Engine, reference: string): void {
  const { url } = splitUrl(reference);
  if (url === withoutCredentials(url)) return;
  fullUrls.set(engine, (fullUrls.get(engine) ?? new Map<string, string>()).set(withoutCredentials(url), url));
}

/** The database's URL, and what follows the `#`. */
export function splitUrl(reference: string): { url: string; tableName?: string } {
  const at = isWellFormedUrl(reference) ? reference.indexOf('#') : -1;
  return at < 0 ? { url: reference } : { url: reference.slice(0, at), tableName: reference.slice(at + 1) };
}

export async function withPostgres<T>(
  engine: Engine,
  url: string,
  work: (session: PostgresSession) => Promise<T>,
): Promise<T> {
  const database = withoutCredentials(url);
  requireAllowed(url);
  const [{ default: pg }, { to }] = await Promise.all([import('pg'), import('pg-copy-streams')]);
  engine.signal?.throwIfAborted();
  let close: (() => Promise<void>) | undefined;
  const abort = (): void => void close?.();
  engine.signal?.addEventListener('abort', abort);
  try {
    const client = new pg.Client({
      connectionString: withPostgresCertificates(fullUrls.get(engine)?.get(url) ?? url),
      connectionTimeoutMillis: Number(process.env['PGCONNECT_TIMEOUT'] ?? CONNECT_TIMEOUT_S) * 1000,
      fallback_application_name: 'driftline',
    });
    // A lost connection also fails the query in progress, which reports it.
    client.on('error', () => {});
    close = () => client.end();
    await client.connect();
    const session: PostgresSession = {
      async rows<Row>(query: Sql) {
        const { text, parameters } = query.compile();
        return (await client.query(text, parameters)).rows as Row[];
      },
      copy: (statement) => client.query(to(statement.compile().text)),
    };
    await session.rows(BEGIN);
    return await work(session);
  } catch (cause) {
    engine.signal?.throwIfAborted();
    if (cause instanceof DriftlineError) throw cause;
    const reason = messageOf(cause) || codeOf(cause);
    const advice = /row-level security/.test(reason ?? '')
      ? 'Use a role with BYPASSRLS or, to compare only the rows that this role sees, add ?options=-c%20row_security%3Don to the URL.'
      : 'Check the address, the password, and that this user may select from the table.';
    throw new DriftlineError('database_error', `Cannot read from ${database} (${reason}). ${advice}`, { cause });
  } finally {
    engine.signal?.removeEventListener('abort', abort);
    await close?.();
  }
}

export function requireAllowed(url: string): void {
  const database = withoutCredentials(url);
  if (currentRoots()) {
    const advice = "Name it as a node's table in the server's config.";
    throw new DriftlineError(
      'outside_roots',
      `${database} is a database, and so outside the server's roots. ${advice}`,
    );
  }
  const variable = variableIn(url);
  if (variable !== undefined)
    throw new DriftlineError(
      'invalid_reference',
      `The address ${database} is not complete. ${unfilledVariable(variable)}`,
    );
  if (!isWellFormedUrl(url)) {
    const advice = 'Write postgres://user:password@host:5432/database#schema.table, with the password percent-encoded.';
    throw new DriftlineError('invalid_reference', `${database} is not a PostgreSQL address. ${advice}`);
  }
}
