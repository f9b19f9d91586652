import pg from 'pg';
import { MigrationExecutor, type DataSource } from 'typeorm';
import { withPostgresCertificates } from '#storage';
import type { Database, Db } from './database.js';
import { isBehind, openSource } from './open-source.js';

const MIGRATION_LOCK = 0x64726674;

const POOL = {
  // Otherwise a query waits for ever on a server whose machine has vanished.
  keepAlive: true,
  keepAliveInitialDelayMillis: 30_000,
  // And with Linux's defaults, the server keeps the locks of a vanished client for over two hours.
  onConnect: (client: pg.ClientBase) =>
    client.query('set tcp_keepalives_idle = 30; set tcp_keepalives_interval = 10; set tcp_keepalives_count = 3'),
  // After a failover a connection may lead to a standby, and polling never lets it go idle.
  maxLifetimeSeconds: 300,
};

export async function openPostgres(url: string): Promise<Database> {
  const source = await openSource(
    {
      type: 'postgres',
      driver: pg,
      url: withPostgresCertificates(url),
      applicationName: 'driftline',
      connectTimeoutMS: 10_000,
      installExtensions: false,
      extra: POOL,
    },
    migrate,
  );
  return {
    read: (work) => work(source.manager),
    write: (work) => transaction(source, work),
    alone: (name, work) =>
      transaction(source, async (db) => {
        const [{ taken }] = await db.query('select pg_try_advisory_xact_lock(hashtext($1)) as taken', [name]);
        return taken ? work() : undefined;
      }),
    close: () => source.destroy(),
  };
}

/** Whoever has waited for a lock must see what its holder wrote, and a stricter default of the server would hide that. */
function transaction<T>(source: DataSource, work: (db: Db) => Promise<T>): Promise<T> {
  return source.transaction('READ COMMITTED', work);
}

function migrate(source: DataSource): Promise<void> {
  return transaction(source, async (db) => {
    await db.query('select pg_advisory_xact_lock($1)', [MIGRATION_LOCK]);
    if (await isBehind(source, db.queryRunner!)) {
      await new MigrationExecutor(source, db.queryRunner).executePendingMigrations();
    }
  });
}
