import { cellOf } from '#model';
import type { Cell, ColumnProfile, ColumnTally, CountsTally, DataType, NumbersTally, SketchTally } from '#model';
import { MAX_COUNTED_VALUES, MAX_TEXT_LENGTH, MAX_TOP_VALUES, type ProfiledColumn } from '../columns.js';
import { hasExactSum, unscaledOf } from '../numeric.js';
import { mergeNumbers, POINTS, quantilesOf, thinned } from './merge-numbers.js';
import { estimateIn, mergeSketches } from './sketch.js';

/** The profile of a column in `rows` rows. */
export function profileOfTally(column: ProfiledColumn, tally: ColumnTally, rows: number): ColumnProfile {
  const { name, type, form } = column;
  const cell = (value: Cell): Cell => cellOf(value, form, MAX_TEXT_LENGTH);
  const { present, distinct, min, max, numbers } = 'counts' in tally ? summaryOf(tally, type) : tally;
  const top = 'counts' in tally && tally.counts.length <= MAX_TOP_VALUES ? tally.counts : [];
  return {
    name,
    type,
    nulls: rows - present,
    distinct: distinct ?? Math.min(estimateIn(tally as SketchTally), present),
    distinctIsExact: distinct !== undefined,
    min: cell(min),
    max: cell(max),
    numeric: numbers && {
      count: numbers.count,
      sum: numbers.sum,
      mean: numbers.mean,
      stddev: numbers.stddev,
      quantiles: quantilesOf(numbers, 'counts' in tally ? 0 : numbers.count / POINTS / 2),
    },
    top: top.toSorted((one, other) => other[1] - one[1]).map(([value, count]) => ({ value: cell(value), count })),
  };
}

/** The tally of both sets of rows. Undefined where only reading them all again can give it. */
export function mergeTallies(type: DataType, old: ColumnTally, added: ColumnTally): ColumnTally | undefined {
  if ('counts' in old && 'counts' in added) {
    const counts: CountsTally['counts'] = [];
    for (const [value, rows, number] of [...old.counts, ...added.counts].sort(([a], [b]) => compare(type, a, b))) {
      const last = counts.at(-1);
      if (last && compare(type, last[0], value) === 0) last[1] += rows;
      else counts.push([value, rows, number]);
    }
    return counts.length <= MAX_COUNTED_VALUES ? { counts } : undefined;
  }
  if ('counts' in old || 'counts' in added) return undefined;
  const inOrder = (...values: Cell[]): Cell[] =>
    values.filter((value) => value !== null).sort((one, other) => compare(type, one, other));
  const numbers = mergeNumbers([old.numbers ?? [], added.numbers ?? []].flat(), type);
  return {
    present: old.present + added.present,
    sketch: mergeSketches(old.sketch, added.sketch),
    min: inOrder(old.min, added.min)[0] ?? null,
    max: inOrder(old.max, added.max).at(-1) ?? null,
    numbers: numbers && { ...numbers, points: thinned(numbers) },
  };
}

/** True only if no row of the one has the value that a row of the other has. NULLs are not looked at. */
export function areApart(type: DataType, one: ColumnTally, other: ColumnTally): boolean {
  const [a, b] = [one, other].map((tally) => ('counts' in tally ? summaryOf(tally, type) : tally));
  if (!a || !b || a.min === null || b.min === null) return false;
  return compare(type, a.max, b.min) < 0 || compare(type, b.max, a.min) < 0;
}

export function presentIn(tally: ColumnTally): number {
  return 'counts' in tally ? tally.counts.reduce((sum, [, rows]) => sum + rows, 0) : tally.present;
}

function summaryOf({ counts }: CountsTally, type: DataType): Omit<SketchTally, 'sketch'> {
  const parts = counts.flatMap(([value, count, number]): NumbersTally[] => {
    if (number === null) return [];
    const unscaledSum = hasExactSum(type) ? String(unscaledOf(value) * BigInt(count)) : undefined;
    const spread = { low: number, high: number, mean: number, stddev: 0 };
    return [{ ...spread, count, sum: number * count, unscaledSum, points: [[number, count]] }];
  });
  return {
    present: presentIn({ counts }),
    distinct: counts.length,
    min: counts[0]?.[0] ?? null,
    max: counts.at(-1)?.[0] ?? null,
    numbers: mergeNumbers(parts, type),
  };
}

/** DuckDB's order, for two values of a plain type as `readValues` gives them. */
function compare(type: DataType, one: Cell, other: Cell): number {
  if (type.kind === 'float' || type.kind === 'boolean') {
    const [a, b] = [Number(one), Number(other)];
    // NaN is the greatest.
    return Number(a > b) - Number(a < b) || Number(Number.isNaN(a)) - Number(Number.isNaN(b));
  }
  if (['integer', 'decimal', 'date', 'time', 'timestamp'].includes(type.kind))
    return Math.sign(Number(unscaledOf(one) - unscaledOf(other)));
  return Buffer.compare(Buffer.from(one as string), Buffer.from(other as string));
}
