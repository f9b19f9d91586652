import type { ColumnProfile } from '#model';

/** A value's text, and its rows. */
export type Counts = ReadonlyMap<string, number>;

/** Undefined for a column with no values, with too many to keep, or with a mask. */
export function countsOf(column: ColumnProfile | undefined): Counts | undefined {
  if (!column?.top.length) return undefined;
  return new Map(
    column.top.map(({ value, count }) => [typeof value === 'string' ? value : JSON.stringify(value), count]),
  );
}

export const totalOf = (counts: Counts): number => [...counts.values()].reduce((sum, count) => sum + count, 0);

/** The values of `counts` that `other` lacks, commonest first. */
export const lacking = (counts: Counts, other: Counts): string[] =>
  [...counts.keys()].filter((value) => !other.has(value));

/** Numbers, dates and the names of periods come and go as time passes, and so do the values of a handful of rows. */
export function holdsCategories({ type, top, distinct }: ColumnProfile, rows: number): boolean {
  const isLabel =
    type.kind === 'boolean' || (type.kind === 'text' && !top.every(({ value }) => /\d{4}/.test(JSON.stringify(value))));
  return isLabel && rows >= 20 * distinct;
}
