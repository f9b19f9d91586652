import { name, sql, type Sql } from '#engine';
import type { DataType } from '#model';

/** The type within any depth of lists. */
export const elementOf = (type: DataType): DataType => (type.kind === 'list' ? elementOf(type.element) : type);

export const depthOf = (type: DataType): number => (type.kind === 'list' ? depthOf(type.element) + 1 : 0);

/** Applies `change` to each element of lists `depth` deep, or at depth 0 to the value itself. */
export function mapElements(value: Sql, depth: number, change: (element: Sql) => Sql): Sql {
  if (depth === 0) return change(value);
  const item = name(`element${depth}`);
  return sql`list_transform(${value}, lambda ${item}: ${mapElements(item, depth - 1, change)})`;
}

/** The aggregate of the greatest `measure` of any element. */
export function maxOfElements(value: Sql, depth: number, measure: (element: Sql) => Sql): Sql {
  let measures = mapElements(value, depth, measure);
  for (let level = depth; level > 1; level--) measures = sql`flatten(${measures})`;
  return depth === 0 ? sql`max(${measures})` : sql`max(list_max(${measures}))`;
}
