import { connect } from 'node:net';
import type { Readable } from 'node:stream';
import pTimeout from 'p-timeout';
import type { Client, CustomTypesConfig } from 'pg';
import { sql, type Engine, type Sql } from '#engine';
import { codeOf, DriftlineError, messageOf } from '#model';
import { withPostgresCertificates } from '#storage';
import { withoutCredentials } from '../../database/credentials.js';
import { fullUrlOf, requireReachable } from '../../database/server-url.js';

/** One read-only transaction, which keeps its locks. By default each query sees the database as it is when that starts. */
export interface PostgresSession {
  rows<T>(query: Sql): Promise<T[]>;
  /** Of a statement's text. Whole numbers of 64 bits and decimals are text, in arrays too. */
  result(statement: string): Promise<PostgresResult>;
  /** The output of a `copy … to stdout`. */
  copy(statement: Sql): Readable;
}

export interface PostgresResult {
  fields: { name: string; dataTypeID: number }[];
  rows: unknown[][];
}

const CONNECT_TIMEOUT_S = 15;
const CANCEL_TIMEOUT_MS = 2000;
const CANCEL_REQUEST = 80_877_102;
const [NUMERIC_ARRAY, TEXT_ARRAY] = [1231, 1009];

// With `row_security` off, a policy that would hide rows raises an error.
const begin = (isolation: Sql): Sql => sql`
  begin isolation level ${isolation} read only;
  set local client_encoding = 'UTF8';
  select pg_catalog.set_config(name, 'off', true) from pg_catalog.pg_settings
    where name = 'row_security' and source <> 'client'`;

export const isPostgresUrl = (reference: string): boolean => /^postgres(ql)?:\/\//i.test(reference);

/** For one snapshot throughout, use `withSnapshot`. An abort also stops the query on the server. */
export async function withPostgres<T>(
  engine: Engine,
  url: string,
  work: (session: PostgresSession) => Promise<T>,
  { isolation = sql`read committed`, signal = engine.signal }: { isolation?: Sql; signal?: AbortSignal } = {},
): Promise<T> {
  const database = withoutCredentials(url);
  requireAllowed(url);
  const [{ default: pg }, { to }] = await Promise.all([import('pg'), import('pg-copy-streams')]);
  signal?.throwIfAborted();
  let close: (() => Promise<void>) | undefined;
  const abort = (): void => void close?.();
  signal?.addEventListener('abort', abort);
  try {
    const client = new pg.Client({
      connectionString: withPostgresCertificates(fullUrlOf(engine, url)),
      connectionTimeoutMillis: Number(process.env['PGCONNECT_TIMEOUT'] ?? CONNECT_TIMEOUT_S) * 1000,
      fallback_application_name: 'driftline',
    });
    // A lost connection also fails the query in progress, which reports it.
    client.on('error', () => {});
    let closing: Promise<void> | undefined;
    close = () => (closing ??= (signal?.aborted ? cancelQuery(client) : Promise.resolve()).then(() => client.end()));
    const types: CustomTypesConfig = {
      getTypeParser: (id: number) => pg.types.getTypeParser(id === NUMERIC_ARRAY ? TEXT_ARRAY : id),
    };
    // pg 8 never settles a connection that is ended while it is being made.
    await pTimeout(client.connect(), { milliseconds: Infinity, signal });
    const session: PostgresSession = {
      async rows<Row>(query: Sql) {
        signal?.throwIfAborted();
        const { text, parameters } = query.compile();
        return (await client.query(text, parameters)).rows as Row[];
      },
      async result(text) {
        signal?.throwIfAborted();
        return client.query({ text, types, rowMode: 'array' });
      },
      copy: (statement) => client.query(to(statement.compile().text)),
    };
    await session.rows(begin(isolation));
    return await work(session);
  } catch (cause) {
    signal?.throwIfAborted();
    if (cause instanceof DriftlineError) throw cause;
    const reason = messageOf(cause) || codeOf(cause);
    const advice = /row-level security/.test(reason ?? '')
      ? 'Use a role with BYPASSRLS or, to compare only the rows that this role sees, add ?options=-c%20row_security%3Don to the URL.'
      : 'Check the address, the password, and that this user may select from the table.';
    throw new DriftlineError('database_error', `Cannot read from ${database} (${reason}). ${advice}`, { cause });
  } finally {
    signal?.removeEventListener('abort', abort);
    await close?.();
  }
}

/** A server does not notice that its client has gone until it has a row to send. Poolers pass this request on. */
async function cancelQuery(client: Client): Promise<void> {
  const { host, port, processID, secretKey } = client as Client & Record<'processID' | 'secretKey', number | null>;
  if (processID === null || secretKey === null) return;
  const request = Buffer.alloc(16);
  for (const [index, word] of [16, CANCEL_REQUEST, processID, secretKey].entries())
    request.writeInt32BE(word, 4 * index);
  const socket = host.startsWith('/') ? connect(`${host}/.s.PGSQL.${port}`) : connect(port, host);
  socket.setTimeout(CANCEL_TIMEOUT_MS, () => socket.destroy()).write(request);
  await new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
}

export function requireAllowed(url: string): void {
  requireReachable(url, 'PostgreSQL', 'postgres://user:password@host:5432/database#schema.table');
}
