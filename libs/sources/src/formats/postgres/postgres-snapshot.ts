import { literal, name, sql, type Engine } from '#engine';
import { DEFAULT_TIME_LIMIT_S, DriftlineError, outOfTime } from '#model';
import type { PostgresPin } from './postgres-download.js';
import { withPostgres, type PostgresSession } from './postgres-session.js';

const MAX_TRIES = 4;
const LONGEST_MS = 2 ** 31 - 1;
const GRACE_MS = 2000;

/**
 * Runs `work` in one read-only transaction that sees one state of the database in which all the pins lie. It is run
 * again if a table that it read had been truncated or swapped after that state. `timeLimit` is in seconds, and 0 is none.
 */
export async function withSnapshot<T>(
  engine: Engine,
  pins: [PostgresPin, ...PostgresPin[]],
  timeLimit: number | undefined,
  work: (session: PostgresSession) => Promise<T>,
): Promise<T> {
  const [{ url }] = pins;
  const seconds = timeLimit ?? DEFAULT_TIME_LIMIT_S;
  const limitMs = Math.min(Math.ceil(seconds * 1000) || LONGEST_MS, LONGEST_MS - GRACE_MS);
  const deadline = AbortSignal.timeout(limitMs);
  const signal = AbortSignal.any([deadline, ...(engine.signal ? [engine.signal] : [])]);

  async function attempt(session: PostgresSession): Promise<{ result: T } | undefined> {
    // The server then stops by itself if this process dies. A stricter limit of its own stays.
    const backstop = literal(limitMs + GRACE_MS);
    await session.rows(sql`select pg_catalog.set_config(name, ${backstop}::text, true) from pg_catalog.pg_settings
      where case when name = 'statement_timeout' then setting::bigint not between 1 and ${backstop} end`);
    for (const { schema, table } of pins) await session.rows(sql`select * from ${name(schema)}.${name(table)} limit 0`);
    if (await isOutdated(session)) return undefined;
    const result = await work(session);
    // A function may have come to read more tables.
    return (await isOutdated(session)) ? undefined : { result };
  }

  try {
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      const done = await withPostgres(engine, url, attempt, { isolation: sql`repeatable read`, signal });
      if (done) return done.result;
    }
  } catch (cause) {
    throw cause === deadline.reason ? outOfTime(`The work in ${url}`, seconds) : cause;
  }
  throw new DriftlineError('snapshot_superseded', `The tables in ${url} kept being replaced. Try again.`);
}

/**
 * A snapshot is older than the transaction's locks, and has no rows of a table that was loaded anew in between.
 * `pg_class` is read as of the snapshot, and these functions as of now.
 */
async function isOutdated(session: PostgresSession): Promise<boolean> {
  const replaced = await session.rows(sql`
    select from pg_locks cross join pg_identify_object('pg_class'::regclass, relation, 0) present
      left join pg_class c on c.oid = relation left join pg_namespace n on n.oid = relnamespace
    where pid = pg_backend_pid() and locktype = 'relation' and relation >= 16384 and present.type not like '%index'
      and (c.oid is null or nullif(relfilenode, 0) is distinct from pg_relation_filenode(relation)
        or present.identity <> quote_ident(nspname) || '.' || quote_ident(relname))`);
  return replaced.length > 0;
}
