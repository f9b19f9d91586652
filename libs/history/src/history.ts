import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { DriftlineError, messageOf } from '#model';
import { closeToRoots, isRemote, resolveLocation } from '#storage';
import { refusedWrite } from './database/availability.js';
import type { Database } from './database/database.js';
import { hasAppended } from './messages/outbox.js';
import { AUDIENCES, restrict, restrictSnapshots } from './snapshots/privacy.js';
import { SnapshotStore } from './snapshots/snapshot-store.js';

export interface HistoryOptions {
  /** The folder of the embedded database and the snapshots. By default `.driftline`. */
  store?: string;
  /** A PostgreSQL database to use instead. By default `DRIFTLINE_DATABASE_URL`. */
  databaseUrl?: string;
  /** Where snapshots go instead. By default `DRIFTLINE_SNAPSHOT_URL`. */
  snapshotUrl?: string;
}

export interface History extends Database {
  snapshots: SnapshotStore;
  /** The database is a file apart from the snapshots. A CI job that fails to save it leaves them with an earlier one. */
  mayBePutBack: boolean;
  /** Emits `appended` when a transaction of this process has committed events, so that no one need wait for a poll. */
  outbox: EventEmitter<{ appended: [] }>;
}

/** Opens the history, and creates or migrates it as needed. Whoever opens it closes it. */
export async function connectHistory(options: HistoryOptions = {}): Promise<History> {
  const { store = '.driftline', databaseUrl = process.env.DRIFTLINE_DATABASE_URL } = options;
  const { snapshotUrl = process.env.DRIFTLINE_SNAPSHOT_URL } = options;
  const folder = resolve(store);
  const root = snapshotUrl ? resolveLocation('.', snapshotUrl) : join(folder, 'snapshots');
  const audience = snapshotUrl ? AUDIENCES.group : AUDIENCES.owner;
  const ownFiles = ['history.db', 'history.db-journal', 'snapshots'].map((name) => join(folder, name));
  await closeToRoots([...ownFiles, ...(isRemote(root) ? [] : [root])]);
  if (!isRemote(root)) await restrictSnapshots(root, audience);
  const opened = await (databaseUrl ? connectPostgres(databaseUrl) : connectEmbedded(folder));
  const database: Database = {
    ...opened,
    write: (work) =>
      opened.write(work).catch((error: unknown) => {
        throw refusedWrite(error, databaseUrl ? 'in PostgreSQL' : `in ${folder}`) ?? error;
      }),
  };
  const outbox: History['outbox'] = new EventEmitter();
  return {
    ...database,
    async write(work) {
      const [result, db] = await database.write(async (begun) => [await work(begun), begun] as const);
      if (hasAppended(db)) outbox.emit('appended');
      return result;
    },
    snapshots: new SnapshotStore(root, database, audience),
    mayBePutBack: !databaseUrl && Boolean(snapshotUrl),
    outbox,
  };
}

/** Whether there is a history to open, so that a command which only looks need not create one. */
export function hasHistory(options: HistoryOptions = {}): boolean {
  const { store = '.driftline', databaseUrl = process.env.DRIFTLINE_DATABASE_URL } = options;
  return Boolean(databaseUrl) || existsSync(join(store, 'history.db'));
}

async function connectEmbedded(folder: string): Promise<Database> {
  const { openEmbedded } = await import('./database/embedded.js');
  try {
    // Snapshots are users' data, which must not reach their repository by accident.
    const isNew = await mkdir(folder, { recursive: true });
    if (isNew) await writeFile(join(folder, '.gitignore'), '*\n');
    // A folder of another name may be shared with other things.
    if (isNew || basename(folder) === '.driftline') await restrict(folder, AUDIENCES.owner);
    const file = join(folder, 'history.db');
    // SQLite would make it readable by all. Its journal takes the permissions of this file.
    if (existsSync(file)) await restrict(file, AUDIENCES.owner);
    else await writeFile(file, '', { flag: 'a', mode: 0o600 });
    return await openEmbedded(file);
  } catch (cause) {
    throw (
      refusedWrite(cause, `in ${folder}`) ??
      unavailable(`in ${folder}`, cause, 'Check that it is a folder you may write to, or choose another with --store.')
    );
  }
}

async function connectPostgres(url: string): Promise<Database> {
  const address = URL.parse(url);
  if (address === null || !/^postgres(ql)?:$/.test(address.protocol)) {
    const message =
      'DRIFTLINE_DATABASE_URL is not a PostgreSQL URL. Write it as postgres://user:password@host/database.';
    throw new DriftlineError('invalid_config', message);
  }
  const { openPostgres } = await import('./database/postgres.js');
  try {
    return await openPostgres(url);
  } catch (cause) {
    const advice = 'Check DRIFTLINE_DATABASE_URL, and that the server is running.';
    throw unavailable(`at ${address.host}${address.pathname}`, cause, advice);
  }
}

function unavailable(where: string, cause: unknown, advice: string): DriftlineError {
  if (cause instanceof DriftlineError) return cause;
  const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  return new DriftlineError('history_unavailable', `Cannot open the history ${where} (${reason}). ${advice}`, {
    cause,
  });
}
