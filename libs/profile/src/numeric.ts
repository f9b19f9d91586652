import { literal, only, sql, type Sql } from '#engine';
import { isWideDecimal, type Cell, type DataType, type NumericProfile, type Row } from '#model';
import { double, ifFinite, type Dialect } from '#query';
import { perGroup, type Groups } from './groups.js';

// A sum of floats depends on the order in which threads add them, and can overflow. So values are scaled to at most
// 2 and summed as whole numbers of 2^-61, which is exact in any order.
const UNITS = 2 ** 61;

export const QUANTILES = Array.from({ length: 19 }, (_, index) => (index + 1) / 20);

/** A column's finite values: how many, and their bounds. */
export interface Range {
  count: number;
  low: number;
  high: number;
}

type Numbers = { value: Sql; type: DataType };

const NO_RANGE: Range = { count: 0, low: 0, high: 0 };

/** A canonical number as a double, or NULL if it is not finite. */
export function finiteDouble(dialect: Dialect, value: Sql, type: DataType): Sql {
  const number = dialect.toDouble(value, type);
  return type.kind === 'float' || (type.kind === 'decimal' && isWideDecimal(type)) ? ifFinite(number, dialect) : number;
}

export function hasExactSum(type: DataType): boolean {
  return (type.kind === 'integer' && type.bits <= 64) || (type.kind === 'decimal' && type.precision <= 26);
}

/** The digits of an integer or a decimal as the engine gives it, without the point. */
export function unscaledOf(value: Cell): bigint {
  return BigInt(String(value as string | number).replace('.', ''));
}

export function rangeAggregates(dialect: Dialect, { value, type }: Numbers): Record<string, Sql> {
  if (hasExactSum(type)) {
    // DuckDB works out an aggregate once, however often a query names it.
    return { finite: sql`count(${value})`, low: sql`min(${value})::double`, high: sql`max(${value})::double` };
  }
  const number = finiteDouble(dialect, value, type);
  return { finite: sql`count(${number})`, low: sql`min(${number})`, high: sql`max(${number})` };
}

/** Reads the results of `rangeAggregates`. Undefined without a finite value. */
export function rangeOf({ finite: count, low, high }: Row): Range | undefined {
  return typeof low === 'number' && typeof high === 'number' ? { count: Number(count), low, high } : undefined;
}

/**
 * Each group has its own range. Past `sampleSize` values, its quantiles come from about that many rows, chosen by the
 * `draw` of `withDraws`. With `points`, there are that many quantiles.
 */
export function numericAggregates(
  dialect: Dialect,
  { value, type }: Numbers,
  groups: Groups,
  ranges: (Range | undefined)[],
  sampleSize: number,
  points?: number,
): Record<string, Sql> {
  const number = finiteDouble(dialect, value, type);
  const { aggregates } = dialect;
  const frames = ranges.map((range = NO_RANGE) => ({ ...range, ...frameOf(range) }));
  const ofGroup = (pick: (frame: (typeof frames)[number]) => number): Sql =>
    perGroup(dialect, groups, frames.map(pick));
  const scaled = sql`(${number} / ${ofGroup(({ scale }) => scale)})`;
  const offset = sql`((${scaled} - ${ofGroup(({ middle }) => middle)}) / ${ofGroup(({ reach }) => reach)})`;
  const total = (term: Sql): Sql => aggregates.roundedSum(sql`${term} * ${double(UNITS)}`);
  const limitOf = ({ count }: Range): number => Math.ceil(Math.min(1, sampleSize / count) * 2 ** 32);
  const chosen = sql`draw < ${groups.segmented ? ofGroup(limitOf) : literal(limitOf(only(frames)))}`;
  const isSampled = frames.some(({ count }) => count > sampleSize);
  const quantiles = ({ ofMany } = aggregates): Sql => {
    const shares =
      points === undefined ? QUANTILES : Array.from({ length: points }, (_, index) => (index + 1) / points);
    if ('estimated' in ofMany)
      return isSampled ? ofMany.estimated(number, shares) : aggregates.quantiles(number, shares);
    if (points !== undefined) return ofMany.sampled(number, isSampled ? chosen : sql`true`, points);
    return sql`${aggregates.quantiles(number, shares)} ${isSampled ? sql`filter (where ${chosen})` : sql``}`;
  };
  return {
    ...(hasExactSum(type)
      ? { exactSum: aggregates.exactSum(value, type.kind === 'decimal' ? type.scale : 0) }
      : { scaledSum: total(scaled) }),
    offsets: total(offset),
    squares: total(sql`${offset} * ${offset}`),
    quantiles: quantiles(),
  };
}

/** The groups' rows, each with a `draw` below 2^32 where quantiles come from a sample. */
export function withDraws({ aggregates }: Dialect, groups: Groups): Sql {
  if ('estimated' in aggregates.ofMany) return groups.relation();
  // Multiplying by 2^32 over the golden ratio spreads the low draws evenly, in step with no period of the data.
  return sql`(select *, (("position" & 2147483647) * 2654435761) & 4294967295 as draw
    from ${groups.relation({ position: true, anyOrder: true })})`;
}

/** All of a column's finite values, for `fromListed`. It takes the place of both sets of aggregates. */
export function listingAggregates(dialect: Dialect, { value, type }: Numbers): Record<string, Sql> {
  return {
    numbers: sql`list(${finiteDouble(dialect, value, type)})`,
    ...(hasExactSum(type) && { exactSum: sql`sum(${value})` }),
  };
}

/** What `rangeAggregates` and `numericAggregates` give for these values. */
export function fromListed(listed: (number | null)[] | null): Row {
  const numbers = new Float64Array(listed?.filter((number) => number !== null) ?? []).sort();
  const [low, high] = [numbers[0], numbers.at(-1)];
  if (low === undefined || high === undefined) return {};
  const range = { count: numbers.length, low, high };
  const { scale, middle, reach } = frameOf(range);
  const [scaled, offsets, squares] = [numbers.slice(), numbers.slice(), numbers.slice()];
  for (let at = 0; at < numbers.length; at++) {
    const offset = ((scaled[at]! /= scale) - middle) / reach;
    offsets[at] = offset;
    squares[at] = offset * offset;
  }
  return {
    finite: range.count,
    low: range.low,
    high: range.high,
    scaledSum: unitsIn(scaled),
    offsets: unitsIn(offsets),
    squares: unitsIn(squares),
    quantiles: QUANTILES.flatMap((_, index) => numbers[Math.ceil(((index + 1) * range.count) / 20) - 1] ?? []),
  };
}

/** The dialect's `roundedSum` of terms in `UNITS`. Their upper and lower 32 bits are summed apart, exactly for 2^20 terms. */
function unitsIn(terms: Float64Array): string {
  let [upper, lower] = [0, 0];
  for (let at = 0; at < terms.length; at++) {
    const units = terms[at]! * UNITS;
    const high = Math.trunc(units / 2 ** 32);
    const low = units - high * 2 ** 32;
    const rounded = Math.round(low);
    upper += high;
    lower += rounded - low === 0.5 ? 2 * Math.round(low / 2) : rounded;
  }
  return String((BigInt(upper) << 32n) + BigInt(lower));
}

/** Reads the results of both sets of aggregates. A sum past the largest double is given as that double. */
export function numericProfile(found: Row): NumericProfile | null {
  const range = rangeOf(found);
  if (!range) return null;
  const { count, low, high } = range;
  const { scale, reach } = frameOf(range);
  const total = (label: string): number => Number(found[label]) / UNITS;
  const scaledSum = 'exactSum' in found ? Number(found['exactSum']) / scale : total('scaledSum');
  const variance = Math.max(0, total('squares') / count - (total('offsets') / count) ** 2);
  return {
    count,
    sum: clamp(scaledSum * scale, -Number.MAX_VALUE, Number.MAX_VALUE),
    mean: clamp((scaledSum / count) * scale, low, high),
    stddev: clamp(Math.sqrt(variance) * reach * scale, 0, Number.MAX_VALUE),
    quantiles: ((found['quantiles'] ?? []) as number[]).map((quantile) => clamp(quantile, low, high)),
  };
}

/** `scale` is a power of two, so dividing by it loses nothing. Scaled values lie within `reach` of `middle`. */
export function frameOf({ low, high }: Range): { scale: number; middle: number; reach: number } {
  const scale = 2 ** clamp(Math.ceil(Math.log2(Math.max(-low, high))), -1022, 1023);
  return { scale, middle: (low / scale + high / scale) / 2, reach: high / scale - low / scale || 1 };
}

// Adding 0 turns -0 into 0.
export function clamp(number: number, low: number, high: number): number {
  return Math.min(Math.max(number, low), high) + 0;
}
