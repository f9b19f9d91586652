import { join, literal, only, sql, type Engine, type Sql } from '#engine';
import type { Plan, PlannedColumn } from '#model';
import { both, valueOf, type Both } from '#query';
import type { IntegerRange } from '#sources';
import type { Workspace } from '../../workspace.js';
import { hashOf } from './row-hash.js';

// Rows with unique keys have hashes that do not repeat, so the XOR of both sides' hashes is 0 just where they hold the
// same rows. That takes no table of all rows, which is what makes a join slow.

/** Smaller buckets outgrow the cache, and larger ones leave more rows for the join. */
const BUCKET_ROWS = 100;

/** Of `comparedRows`, those in the buckets of keys in which the two sides differ in any of the plan's columns. */
export async function inDifferingBuckets(
  workspace: Workspace,
  plan: Plan,
  rows: Both<Sql>,
  { count, range }: { count: number; range: IntegerRange | undefined },
): Promise<Both<Sql>> {
  const buckets = Math.ceil(count / BUCKET_ROWS);
  // Neighbouring integers are mostly stored together, and changed together.
  const bucket = range
    ? sql`(${valueOf(only(plan.key))} >> ${literal(((range.max - range.min) / BigInt(buckets)).toString(2).length - 1)})`
    : sql`(${hashOf(plan.key)} % ${literal(buckets)})`;
  const hashed = both((side) => sql`select ${bucket} as bucket, ${hashOf(plan.columns)} as hash from ${rows[side]}`);
  const differing = await workspace.store(
    'buckets',
    sql`select bucket from (${hashed.left} union all ${hashed.right}) group by bucket having bit_xor(hash) <> 0`,
  );
  return both((side) => sql`(from ${rows[side]} semi join ${differing} on ${bucket} is not distinct from bucket)`);
}

/** Of the sets of columns, those in which two sides with the same keys differ. */
export async function differingSets(
  engine: Engine,
  { key }: Plan,
  rows: Both<Sql>,
  sets: PlannedColumn[][],
): Promise<PlannedColumn[][]> {
  const checksums = join(sets.map((columns) => sql`bit_xor(${hashOf([...key, ...columns])})`));
  const result = await engine.read(
    sql`select ${checksums} from ${rows.left} union all select ${checksums} from ${rows.right}`,
  );
  const [left = [], right = []] = result.getRows();
  return sets.filter((_, index) => left[index] !== right[index]);
}
