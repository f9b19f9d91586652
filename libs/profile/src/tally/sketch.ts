import { sql, type Sql } from '#engine';
import { isNested, type Cell, type DataType } from '#model';

/** The character of an empty register. */
const ZERO = 48;

/** The state of DuckDB's own estimate of a column's distinct values. Read it with `sketchOf`. */
export function sketchAggregate(value: Sql, type: DataType): Sql {
  return sql`${estimateAggregate(value, type)} export_state`;
}

export function estimateAggregate(value: Sql, type: DataType): Sql {
  // DuckDB's hash, which its estimate rests on, confuses nested values that their text tells apart.
  return sql`approx_count_distinct(${isNested(type) ? sql`${value}::varchar` : value})`;
}

/** Empty where there were no values. */
export function sketchOf(state: Cell | undefined): string {
  const registers = (state as { registers?: number[] | null } | null)?.registers ?? [];
  return String.fromCharCode(...registers.map((rank) => ZERO + rank));
}

/** Exactly the sketch that one scan of both sets of values gives. */
export function mergeSketches(one: string, other: string): string {
  if (one === '' || other === '') return one || other;
  return Array.from(one, (register, at) => (register > other[at]! ? register : other[at])).join('');
}

/** Ertl, "New cardinality estimation algorithms for HyperLogLog sketches" (2017), as DuckDB uses. */
export function estimateOf(sketch: string): number {
  const size = sketch.length;
  const ranks = Array.from(sketch, (register) => register.charCodeAt(0) - ZERO);
  const filled = ranks.filter((rank) => rank > 0);
  if (filled.length === 0) return 0;
  let empty = 1 - filled.length / size;
  let sigma = empty;
  for (let weight = 1; empty > 0; weight *= 2) sigma += (empty *= empty) * weight;
  return Math.round((size * size) / (2 * Math.LN2) / filled.reduce((sum, rank) => sum + 2 ** -rank, size * sigma));
}
