import { codeOf, DriftlineError, messageOf } from '#model';
import type { Db } from './database.js';

export async function ping(db: Db): Promise<void> {
  await db.query('select n from write_lock');
}

// The network's codes; PostgreSQL's classes for a lost connection, a shutdown, too many clients and a standby;
// a held SQLite lock.
const AWAY_CODES =
  /^(ECONN\w+|EPIPE|ETIMEDOUT|E(HOST|NET)UNREACH|ENOTFOUND|EAI_AGAIN|08...|57P0.|53300|25006|SQLITE_BUSY)$/;
// pg 8 and TypeORM give these no code.
const AWAY_MESSAGES = /Connection terminated|timeout exceeded when trying to connect|not queryable|already released/;

/** Whether a query failed for want of the database, so that it may succeed later. */
export function isDatabaseAway(error: unknown): boolean {
  if (error instanceof RefusedWrite) return true;
  return AWAY_CODES.test(codeOf(error) ?? '') || AWAY_MESSAGES.test(messageOf(error));
}

class RefusedWrite extends DriftlineError {}

// The system's codes, SQLite's and PostgreSQL's. SQLite calls an exceeded quota a failed write.
const FULL_CODES = /^(ENOSPC|EDQUOT|SQLITE_FULL|SQLITE_IOERR_WRITE|53100)$/;
const READ_ONLY_CODES = /^(EROFS|EACCES|EPERM|SQLITE_READONLY\w*|SQLITE_CANTOPEN|25006|42501)$/;

/** The error for a write that failed because the history is full or read-only. Undefined for any other failure. */
export function refusedWrite(cause: unknown, where: string): DriftlineError | undefined {
  const code = codeOf(cause) ?? '';
  const fault = `Cannot write to the history ${where} (${messageOf(cause)}).`;
  if (FULL_CODES.test(code))
    return new RefusedWrite('store_full', `${fault} Its disk is full: run "driftline prune", or free space there.`, {
      cause,
    });
  if (!READ_ONLY_CODES.test(code)) return undefined;
  return new RefusedWrite(
    'history_unavailable',
    `${fault} It is read-only: let this user write there, or choose another with --store.`,
    { cause },
  );
}
