import Libsql from 'libsql';
import pLimit from 'p-limit';
import { MigrationExecutor, type DataSource } from 'typeorm';
import type { Database } from './database.js';
import { isBehind, openSource } from './open-source.js';

const BUSY_TIMEOUT_MS = 60_000;

/**
 * SQLite in one file, shared safely by any number of processes. It keeps the rollback journal: the SQLite of
 * libsql 0.5.29 lacks the fix for a corruption in WAL mode.
 */
export async function openEmbedded(file: string): Promise<Database> {
  const source = await openSource(
    { type: 'better-sqlite3', driver: Driver, database: file, timeout: BUSY_TIMEOUT_MS },
    migrate,
  );
  // All work shares one connection, on which one transaction's rollback would undo another's writes.
  const inTurn = pLimit(1);
  return {
    read: (work) => inTurn(() => work(source.manager)),
    write: (work) =>
      inTurn(() =>
        source.transaction(async (db) => {
          // A transaction that reads before it writes gets SQLITE_BUSY at once, whatever the timeout.
          await db.query('update write_lock set n = n');
          return work(db);
        }),
      ),
    // The embedded history has one server process.
    alone: (_, work) => work(),
    close: () => inTurn(() => source.destroy()),
  };
}

async function migrate(source: DataSource): Promise<void> {
  const runner = source.createQueryRunner();
  if (!(await isBehind(source, runner))) return;
  await runner.query('begin immediate');
  const executor = Object.assign(new MigrationExecutor(source, runner), { transaction: 'none' });
  await executor.executePendingMigrations();
  await runner.query('commit');
}

/** libsql takes a lone parameter for a set of named ones, and aborts the process if that is a Buffer. */
class Driver extends Libsql {
  override prepare(text: string): never {
    const statement = super.prepare(text);
    return {
      reader: statement.reader,
      all: (...parameters: unknown[]) => statement.all(parameters),
      // On a full disk SQLite rolls back by itself. If TypeORM's rollback then failed, it would never commit again.
      run: (...parameters: unknown[]) => (text === 'ROLLBACK' && !this.inTransaction ? {} : statement.run(parameters)),
    } as never;
  }
}
