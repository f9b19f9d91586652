import { join, literal, name, sql, type Sql } from '#engine';
import type { Counts, Plan, PlannedColumn, Side } from '#model';
import { close } from './closeness.js';
import type { Connection } from './connection.js';
import type { Dialect } from './dialect.js';
import { all, same } from './expressions.js';
import { joinedOn } from './joins.js';
import type { Pairing } from './pairing.js';
import { both, originalOf, POSITION, valueOf } from './rows.js';

export const sideValueOf = ({ id }: PlannedColumn, side: Side): Sql => name(`${side}_value${id}`);

export const addressOf = (side: Side): Sql => name(`${side}_address`);

/** Of a pair with both rows: whether this column differs by more than its tolerance. */
export const changedIn = ({ id }: PlannedColumn): Sql => name(`changed${id}`);

/**
 * One row for each pair that is not exactly equal, and for each row without a partner. It has an `outcome` (`added`,
 * `removed`, `changed` or `withinTolerance`), `sideValueOf` each column, `originalOf` the retyped ones, `changedIn`
 * those outside the key, and in position mode the `position`. Rows that are `addressed` also have an `address`, which
 * gives `addressOf` each side. Of rows in step it has only the `changed` pairs.
 */
export function differences(dialect: Dialect, plan: Plan, pairings: Pairing[], addressed = false): Sql {
  const flags = plan.values.map((column) => {
    const { left, right } = both((side) => sideValueOf(column, side));
    const equal = close(left, right, column.form, column.tolerance, dialect);
    return sql`not ${equal} as ${changedIn(column)}`;
  });
  const unequal = join(
    pairings.map((pairing) => unequalPairs(dialect, plan, pairing, addressed)),
    sql` union all `,
  );
  return sql`
    select *, case
      when in_left is null then 'added'
      when in_right is null then 'removed'
      when ${all(plan.values.map((column) => sql`not ${changedIn(column)}`))} then 'withinTolerance'
      else 'changed' end as outcome
    from (select ${join([sql`*`, ...flags])} from (${unequal}))`;
}

/** Counts a table of `differences`. `changedByColumn` leaves out the columns with no change. */
export async function countDifferences(connection: Connection, plan: Plan, table: Sql): Promise<Counts> {
  const keys = new Set(plan.key);
  const values = plan.columns.filter((column) => !keys.has(column));
  const counts = [sql`count(*)`, ...values.map((column) => sql`count_if(${changedIn(column)}) as ${valueOf(column)}`)];
  const result = await connection.tuples(sql`select outcome, ${join(counts)} from ${table} group by outcome`);
  const byOutcome = new Map(result.map(([outcome, ...numbers]) => [outcome, numbers.map(Number)]));
  const count = (outcome: string, index = 0): number => byOutcome.get(outcome)?.[index] ?? 0;
  const byColumn = values.map((column, index) => [column.name, count('changed', index + 1)] as const);
  return {
    added: count('added'),
    removed: count('removed'),
    changed: count('changed'),
    withinTolerance: count('withinTolerance'),
    changedByColumn: Object.fromEntries(byColumn.filter(([, rows]) => rows > 0)),
  };
}

/** Of two `comparedRows` named `l` and `r`: whether these columns are exactly equal. */
export function allSame(columns: readonly PlannedColumn[]): Sql {
  return all(columns.map((column) => same(sql`l.${valueOf(column)}`, sql`r.${valueOf(column)}`)));
}

/** The same, within their tolerances. */
export function allClose(dialect: Dialect, columns: readonly PlannedColumn[]): Sql {
  return all(
    columns.map((one) => close(sql`l.${valueOf(one)}`, sql`r.${valueOf(one)}`, one.form, one.tolerance, dialect)),
  );
}

function unequalPairs(dialect: Dialect, plan: Plan, pairing: Pairing, addressed: boolean): Sql {
  const { left, right, inStep } = pairing;
  const columns = plan.columns.flatMap((column) => [
    sql`l.${valueOf(column)} as ${sideValueOf(column, 'left')}`,
    sql`${inStep && plan.key.includes(column) ? sql`l` : sql`r`}.${valueOf(column)} as ${sideValueOf(column, 'right')}`,
    ...(column.retyped ? [sql`l.${originalOf(column, 'left')}`, sql`r.${originalOf(column, 'right')}`] : []),
  ]);
  if (plan.mode === 'position') columns.push(sql`coalesce(l.${POSITION}, r.${POSITION}) as ${POSITION}`);
  if (inStep) {
    // The join holds the right side in memory, so it takes nothing from there that the left one can give.
    columns.push(sql`l.address as left_address, l.address + ${literal(inStep.shift)} as right_address`);
    return sql`select true as in_left, true as in_right, ${join(columns)} from ${left} l positional join ${right} r
      where not ${allClose(dialect, plan.values)}`;
  }
  if (addressed) columns.push(sql`l.address as left_address, r.address as right_address`);
  return sql`
    select in_left, in_right, ${join(columns)}
    from (select *, true as in_left from ${left}) l
    full join (select *, true as in_right from ${right}) r on ${conditionOf(dialect, plan, pairing)}
    where case when in_left and in_right then not ${allSame(plan.values)} else true end`;
}

function conditionOf(dialect: Dialect, { key }: Plan, { on, known }: Pairing): Sql {
  if (known === 'neverNull') return all(on.map((column) => sql`l.${column} = r.${column}`));
  if (known === 'neverEqual' && dialect.plainJoins?.never) return dialect.plainJoins.never;
  // Any key comes first.
  return joinedOn(
    dialect,
    on.map((column, index) => [sql`l.${column}`, sql`r.${column}`, key[index]?.form]),
  );
}
