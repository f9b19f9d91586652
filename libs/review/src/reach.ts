import { hasNameInAnyCase, type ColumnLineage, type ColumnRef, type Effect, type TableDiff } from '#model';

/** What can differ in a table: some columns or, with `rows`, which rows there are, and so any column. */
export interface Reach {
  columns: readonly string[];
  rows: boolean;
}

export const NOTHING: Reach = { columns: [], rows: false };
export const EVERYTHING: Reach = { columns: [], rows: true };

export const isSomething = ({ columns, rows }: Reach): boolean => rows || columns.length > 0;

export const covers = ({ columns, rows }: Reach, column: string): boolean => rows || hasNameInAnyCase(columns, column);

export function united(reaches: Iterable<Reach>): Reach {
  const all = [...reaches];
  return { columns: [...new Set(all.flatMap(({ columns }) => columns))], rows: all.some(({ rows }) => rows) };
}

/** What can differ in a reader when `reach` differs in its input. With a lineage that is not known, anything can. */
export function passedOn(reach: Reach, input: string, lineages: readonly (ColumnLineage | undefined)[]): Reach {
  if (!isSomething(reach)) return NOTHING;
  const isHit = ({ node, column }: ColumnRef): boolean => node === input && hasNameInAnyCase(reach.columns, column);
  return united(
    lineages.map((lineage) => ({
      columns: lineage?.columns.filter(({ from }) => from.some(isHit)).map(({ name }) => name) ?? [],
      rows: reach.rows || !lineage || lineage.rows.some(isHit),
    })),
  );
}

export function reachOf(effect: Effect): Reach {
  const { added, removed, changed, columns, addedColumns, removedColumns, retypedColumns = [] } = effect;
  return {
    columns: [...columns.map(({ name }) => name), ...addedColumns, ...removedColumns, ...retypedColumns],
    rows: added + removed > 0 || (changed > 0 && columns.length === 0),
  };
}

/** The part of an effect that a reach can account for. */
export const within = (effect: Effect, reach: Reach): Effect =>
  partOf(effect, (name) => covers(reach, name), reach.rows);

/** The rest of it. */
export const outside = (effect: Effect, reach: Reach): Effect =>
  partOf(effect, (name) => !covers(reach, name), !reach.rows);

/** Of some of the changed columns, only the least number of changed rows is known. Each column's own count is exact. */
function partOf(effect: Effect, keeps: (column: string) => boolean, withRows: boolean): Effect {
  const columns = effect.columns.filter(({ name }) => keeps(name));
  const retyped = effect.retypedColumns?.filter(keeps);
  return {
    ...effect,
    ...(!withRows && { added: 0, removed: 0, rowsWith: effect.rowsWithout }),
    changed:
      columns.length === effect.columns.length ? effect.changed : Math.max(0, ...columns.map(({ rows }) => rows)),
    columns,
    addedColumns: effect.addedColumns.filter(keeps),
    removedColumns: effect.removedColumns.filter(keeps),
    retypedColumns: retyped?.length ? retyped : undefined,
  };
}

/** How a diff's right table differs from its left one. A side that is not there has no rows. */
export function effectOf({ left, right, rows, schema }: TableDiff): Effect {
  const [rowsWithout, rowsWith] = [left?.rows ?? 0, right?.rows ?? 0];
  const names = (columns: { name: string }[]): string[] => columns.map(({ name }) => name);
  return {
    rowsWithout,
    rowsWith,
    added: rows?.added ?? Math.max(rowsWith - rowsWithout, 0),
    removed: rows?.removed ?? Math.max(rowsWithout - rowsWith, 0),
    changed: rows?.changed ?? 0,
    columns: Object.entries(rows?.changedByColumn ?? {})
      .map(([name, count]) => ({ name, rows: count }))
      .filter((column) => column.rows > 0)
      .sort((a, b) => b.rows - a.rows),
    addedColumns: names(schema.added),
    removedColumns: names(schema.removed),
    ...(schema.retyped.length > 0 && { retypedColumns: names(schema.retyped) }),
  };
}
