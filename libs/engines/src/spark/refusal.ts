import { DriftlineError } from '#model';

/** For what Spark cannot represent, or cannot do exactly. docs/spark-limits.md lists each. */
export function notOnSpark(what: string, remedy?: string): DriftlineError {
  const advice = remedy === undefined ? 'Use the engine "duckdb".' : `${remedy}, or use the engine "duckdb".`;
  return new DriftlineError('unsupported_on_spark', `Spark cannot ${what}. ${advice}`);
}
