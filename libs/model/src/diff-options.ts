import { z } from 'zod';
import { DriftlineError } from './error.js';
import { setting } from './setting.js';
import { DiffMode } from './table-diff.js';

export const EngineName = z.enum(['duckdb', 'spark', 'postgres', 'trino']);
export type EngineName = z.infer<typeof EngineName>;

export const DEFAULT_TIME_LIMIT_S = 1800;

/** For work that has passed its `timeLimit`. No other engine takes it over. */
export function outOfTime(work: string, seconds: number): DriftlineError {
  const advice = 'Raise --time-limit (`timeLimit`), or use the engine "duckdb" to copy the rows.';
  return new DriftlineError('time_limit', `${work} was stopped at the time limit of ${seconds} s. ${advice}`);
}

/** How two tables are compared. Every field is optional. */
export const DiffOptions = z.strictObject({
  key: z.array(z.string()).optional(),
  mode: setting(DiffMode, 'How rows are paired. It is `keyed` with a key, and `multiset` without one.'),
  rtol: setting(
    z.number().nonnegative(),
    'The relative tolerance for floats. Its default is 1e-6 where either side is single precision.',
    1e-12,
  ),
  atol: setting(z.number().nonnegative(), 'The absolute tolerance for floats.', 1e-12),
  decimals: setting(
    z.int().min(0).max(38),
    'Rounds floats and decimals to this many places, in place of `rtol` and `atol`.',
  ),
  tolerance: setting(
    z.record(
      z.string(),
      z.union([z.number().nonnegative(), z.string()], 'must be a number such as 0.01, or a duration such as 2s'),
    ),
    'Absolute tolerances by column: a number such as `0.01`, or for times a duration such as `2s`.',
  ),
  exclude: z.array(z.string()).optional(),
  mask: z.array(z.string()).optional(),
  nulls: setting(
    z.array(z.union([z.string().min(1), z.number()], 'must be text or a number, such as "NULL" in quotes or -999')),
    'What stands for NULL in any column of a CSV table, such as `N/A` or `-999`.',
  ),
  where: setting(z.string(), 'One SQL expression over the columns. Only the rows for which it is true are compared.'),
  map: setting(z.record(z.string(), z.string()), 'Left column names, each with its name on the right.'),
  /** Answer from Delta logs, Iceberg manifests and Parquet footers, and read no rows. */
  metadataOnly: z.boolean().optional(),
  /** A table with more rows on either side is skipped. 0 is no limit. */
  maxCompareRows: z.int().nonnegative().optional(),
  samples: setting(z.int().min(0).max(10_000), 'How many added, removed and changed rows a report shows.', 5),
  engine: setting(
    EngineName,
    'What reads the rows. By default that is the database that holds both tables, where it can give the exact answer, and otherwise `duckdb`, which copies them. `spark` is the server that `DRIFTLINE_SPARK_URL` names.',
  ),
  timeLimit: setting(
    z.number().nonnegative(),
    'For how many seconds a database may work on one diff or profile. 0 is no limit.',
    DEFAULT_TIME_LIMIT_S,
  ),
});
export type DiffOptions = z.infer<typeof DiffOptions>;
