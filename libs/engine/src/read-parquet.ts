import type { LocalCopy } from '#storage';
import { after, join, literal, sql, type Sql } from './sql.js';

/**
 * A scan of exactly these files, which must share one schema. Left to itself, DuckDB takes paths as globs, lets
 * folder names replace columns, and prunes NaN by statistics that do not count it. A copy is fetched when a query
 * with this scan runs, and not before.
 */
export function readParquet(
  files: readonly (string | Pick<LocalCopy, 'path' | 'fetch'>)[],
  options: readonly Sql[] = [],
): Sql {
  const paths = join(
    files.map((file) =>
      typeof file === 'string' ? exactPath(file) : sql`${exactPath(file.path)}${after((signal) => file.fetch(signal))}`,
    ),
  );
  return sql`read_parquet([${paths}], ${join([sql`hive_partitioning = false`, sql`can_have_nan = true`, ...options])})`;
}

/** A path for DuckDB's readers that matches only itself. */
export function exactPath(location: string): Sql {
  return literal(location.replaceAll(/[[*?]/g, '[$&]'));
}
