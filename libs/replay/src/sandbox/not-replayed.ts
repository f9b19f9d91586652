import { DriftlineError } from '#model';

const CODE = 'not_replayed';

/** `reason` is a clause such as `the replay ran out of time`. It holds no value of any table, so a report may show it. */
export const notReplayed = (reason: string, cause?: unknown): DriftlineError =>
  new DriftlineError(CODE, reason, { cause });

/** Why a replay gave no answer, in words that a report may show. Any other error's text may hold a masked value. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof DriftlineError)) return 'the replay failed';
  return error.code === CODE ? error.message : `the replay failed (${error.code})`;
}

/** DuckDB's errors quote values and SQL, so only their kind and the name of what is missing are kept. */
export function sqlFailure(message: string): DriftlineError {
  const column = /^Binder Error: .*?(?:Referenced column|does not have a column named|Column) "([^"\n]+)"/.exec(
    message,
  );
  const called = /^Catalog Error: .*?Function with name (\w+) /.exec(message);
  const kind = /^([A-Za-z ]+) Error/.exec(message)?.[1]?.toLowerCase() ?? 'unknown';
  const cause = new Error(message);
  if (column) return notReplayed(`the SQL names a column "${column[1]}" that its inputs do not have`, cause);
  if (called) return notReplayed(`the SQL calls ${called[1]}(), which DuckDB does not have`, cause);
  if (kind === 'out of memory') return notReplayed('the replay ran out of memory', cause);
  return notReplayed(`the SQL fails in DuckDB (${kind} error)`, cause);
}
