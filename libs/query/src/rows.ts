import { join, name, sql, type Sql } from '#engine';
import { formOf, type Plan, type PlannedColumn, type Side } from '#model';
import { columnAt } from '#sources';
import { canonical } from './canonical.js';
import type { Dialect } from './dialect.js';

/** Something of each side, such as its rows. */
export type Both<T> = Record<Side, T>;

export function both<T>(of: (side: Side) => T): Both<T> {
  return { left: of('left'), right: of('right') };
}

/** A row's number in position mode. */
export const POSITION = name('position');

/** A column's value in the form that both sides share. */
export const valueOf = ({ id }: PlannedColumn): Sql => name(`value${id}`);

/** A retyped column's value in one side's own type, which is what a report shows. */
export const originalOf = ({ id }: PlannedColumn, side: Side): Sql => name(`${side}_original${id}`);

/** A `Table`'s relation as the rows that are compared: `valueOf` and `originalOf` each column, and any `position`. */
export function comparedRows(dialect: Dialect, plan: Plan, side: Side, relation: Sql, extras: Sql[] = []): Sql {
  const columns = plan.columns.flatMap((column) => {
    const { index, type } = column[side];
    const value = sql`${canonical(columnAt(index), type, column.form, dialect)} as ${valueOf(column)}`;
    if (!column.retyped) return [value];
    return [value, sql`${canonical(columnAt(index), type, formOf(type), dialect)} as ${originalOf(column, side)}`];
  });
  if (plan.mode === 'position') columns.push(POSITION);
  return sql`(select ${join([...columns, ...extras])} from ${relation})`;
}

/** The terms of `order by` that sort `comparedRows` by these columns. */
export function valueOrder(columns: PlannedColumn[], dialect: Dialect): Sql {
  return join(columns.map((column) => dialect.sortKey(valueOf(column), column.form)));
}

/** The indexes of these columns in one side's table. */
export const indexesOf = (columns: PlannedColumn[], side: Side): number[] => columns.map((one) => one[side].index);
