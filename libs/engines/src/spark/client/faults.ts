import { status, type ServiceError } from '@grpc/grpc-js';
import { DriftlineError, MASKED } from '#model';
import type { Address } from './address.js';

const MAX_REASON_LENGTH = 600;
const UNREADABLE =
  /PATH_NOT_FOUND|FILE_NOT_EXIST|DELTA_(PATH_DOES_NOT_EXIST|TABLE_NOT_FOUND|MISSING_DELTA_TABLE)|FileNotFoundException|No FileSystem for scheme|FileSystem not found|AccessDenied|Permission denied/;

export const isCallError = (error: unknown): error is ServiceError =>
  typeof error === 'object' && error !== null && 'details' in error && 'code' in error;

/** The connection failed, and the server may well be going on with the query. */
export function isBrokenConnection({ code, details }: ServiceError): boolean {
  if (code === status.INTERNAL) return /INVALID_CURSOR\.DISCONNECTED|RST_STREAM/.test(details);
  return code === status.UNAVAILABLE || code === status.DEADLINE_EXCEEDED || code === status.CANCELLED;
}

/** A failed call as the user should see it. It has no `cause`, in which a gateway could have repeated the token. */
export function sparkError(error: ServiceError, { target, secrets }: Address): DriftlineError {
  const { details } = error;
  const shown = secrets.reduce((text, secret) => text.replaceAll(secret, MASKED), details);
  const reason = shown.trim().replace(/\n.*/s, '').slice(0, MAX_REASON_LENGTH);
  const fault = (code: string, what: string, remedy: string): DriftlineError =>
    new DriftlineError(code, `Spark at ${target} ${what} (${reason}). ${remedy}`);
  if (error.code === status.UNAUTHENTICATED || error.code === status.PERMISSION_DENIED)
    return fault('spark_unauthorized', 'refused the credentials', 'Check the token in DRIFTLINE_SPARK_URL.');
  if (isBrokenConnection(error)) {
    const remedy = 'Check that its Connect server runs, and the host, port and use_ssl in DRIFTLINE_SPARK_URL.';
    return fault('spark_unavailable', 'does not answer', remedy);
  }
  if (/INVALID_HANDLE\.(SESSION_|OPERATION_(ABANDONED|NOT_FOUND))|INVALID_CURSOR\.POSITION/.test(details))
    return fault('spark_session_lost', 'lost the session, as it does when it restarts', 'Try again.');
  if (UNREADABLE.test(details)) {
    const remedy = `Its driver and executors must reach each table at the same address as Driftline. That also holds for snapshots of Parquet tables: set DRIFTLINE_SNAPSHOT_URL to a place that they can read.`;
    return fault('spark_cannot_read', 'cannot read a file', remedy);
  }
  return fault('spark_failed', 'could not run a query', "Its driver's log has the details.");
}
