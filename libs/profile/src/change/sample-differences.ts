import { join, sql, type Sql } from '#engine';
import type { Change, PlannedColumn, Side } from '#model';
import { countEach, sideValueOf, type Differences, type Parts } from '#query';
import { kindOf, sampleRows, type SampledColumn } from './sample-rows.js';

export type Sampled = Pick<Change, 'added' | 'changed' | 'removed' | 'changedByColumn' | 'copies'>;

/** The rows that came, went and changed in a diff. */
export async function sampleDifferences(
  { connection, plan, widen, widenNearby }: Differences,
  parts: Parts,
): Promise<Sampled> {
  const sample = (
    columns: PlannedColumn[],
    side: Side,
    { relation, rows }: { relation: Sql; rows: number },
  ): Promise<Change['added']> =>
    sampleRows(
      connection,
      columns.map((column): SampledColumn => ({ ...column, value: sideValueOf(column, side) })),
      // A join gives its rows in another order each time, and the same tables must get the same verdict.
      connection.dialect.steady?.(relation) ?? relation,
      rows,
      (some) => (widenNearby ?? widen)(some, side, columns),
    );
  const { added, removed, changed, changedByColumn } = parts;
  const times = plan.columns.filter(({ form, masked }) => ['date', 'timestamp'].includes(kindOf(form)) && !masked);
  const everyValue = join(plan.columns.map((column) => sideValueOf(column, 'right')));
  // With a key, a copy is a repeated key, which the table's profile counts.
  const unequal =
    plan.mode === 'multiset' && added.rows > 0
      ? await countEach(
          connection,
          { rows: sql`count(*)` },
          sql`(select distinct ${everyValue} from ${added.relation})`,
        )
      : undefined;
  return {
    added: await sample(plan.columns, 'right', added),
    changed: await sample(
      plan.columns.filter(({ name }) => Object.hasOwn(changedByColumn, name)),
      'right',
      changed,
    ),
    removed: await sample(times, 'left', removed),
    changedByColumn,
    ...(unequal && { copies: added.rows - unequal.rows }),
  };
}
