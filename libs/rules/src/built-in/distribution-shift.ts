import { formatPercent, type ColumnProfile, type NodeState } from '#model';
import { readingOf } from '../reading.js';
import type { ThresholdRule } from '../rule.js';
import { countsOf, holdsCategories, lacking, totalOf, type Counts } from './category-counts.js';
import { columnMean } from './column-mean.js';
import { columnIn, isIdentifier, judgedColumns, namesOf } from './columns.js';

const LEAST_ROWS = 100;
const LEAST_NUMBERS = 20;

/**
 * The share of a column's values that would have to move to give the distribution before. For numbers that is the
 * Kolmogorov-Smirnov distance, from the quantiles; for categories, the total variation distance.
 */
export const distributionShift: ThresholdRule<string> = {
  kind: 'threshold',
  name: 'distributionShift',
  defaults: { unit: 'share', warn: 0.5 },
  stepwise: true,
  yieldsTo: ['rowCount', 'nullRate', 'columnMean', 'categoryVanished', 'distinctCount', 'columnRetyped'],
  columns: (evidence) => namesOf(judgedColumns(evidence).filter((column) => !isIdentifier(evidence, column))),
  valueOf: (state, column, previous) => distance(previous, state, column),
  label: (column) => `the shift in the distribution of ${column}`,
  format: formatPercent,
  yardstick: () => 1,
  isOrdinary({ evidence, column, after: shift }) {
    // A mean that moved this far is for `columnMean` to judge, even where the config has told it to be quiet.
    if (Math.abs(readingOf(columnMean, evidence, column, 'amount')?.observed ?? 0) > 1) return true;
    const { before, after, earlier = [] } = evidence;
    const [was, now] = [columnIn(before, column)!, columnIn(after, column)!];
    if (before!.profile!.rows - was.nulls < LEAST_ROWS || after.profile!.rows - now.nulls < LEAST_ROWS) return true;
    const wasSeen = earlier.some((state) => (distance(state, after, column) ?? 1) < shift / 2);
    return wasSeen || (now.numeric ? movesWithTime(was, now) : isAnotherSet(was, now));
  },
  restate: ({ column, after }) => ({ message: `the distribution of ${column} shifted by ${formatPercent(after)}` }),
};

function distance(from: NodeState | null, to: NodeState, name: string): number | undefined {
  const [was, now] = [columnIn(from, name), columnIn(to, name)];
  if (!was || !now) return undefined;
  if (was.numeric && now.numeric) return largestGap(was.numeric.quantiles, now.numeric.quantiles);
  const [before, after] = [countsOf(was), countsOf(now)];
  const isComparable = was.type.kind === now.type.kind && ['text', 'boolean', 'uuid'].includes(now.type.kind);
  return before && after && isComparable ? totalVariation(before, after) : undefined;
}

/** Between the two distribution functions, to the nearest twentieth. */
function largestGap(before: number[], after: number[]): number {
  const upTo = (quantiles: number[], point: number): number => quantiles.filter((value) => value <= point).length;
  const gaps = [...before, ...after].map((point) => Math.abs(upTo(before, point) - upTo(after, point)));
  return Math.max(0, ...gaps) / (before.length + 1);
}

function totalVariation(before: Counts, after: Counts): number {
  const [was, now] = [totalOf(before), totalOf(after)];
  // In whole numbers, so that a shift of exactly the threshold is not rounded past it.
  const lost = [...before].map(([value, count]) => Math.max(0, count * now - (after.get(value) ?? 0) * was));
  return lost.reduce((sum, part) => sum + part, 0) / (was * now);
}

/** A day's number, a time as a number, or totals that lie close together and all grew a little. */
function movesWithTime(was: ColumnProfile, now: ColumnProfile): boolean {
  if (!was.numeric || Math.min(was.distinct, now.distinct) < LEAST_NUMBERS) return true;
  const { quantiles } = now.numeric!;
  return was.numeric.quantiles.every((value, index) => Math.abs(quantiles[index]! - value) <= 0.25 * Math.abs(value));
}

/** Such as the name of the day or the batch. */
function isAnotherSet(was: ColumnProfile, now: ColumnProfile): boolean {
  return !holdsCategories(now) || lacking(countsOf(now)!, countsOf(was)!).length >= now.distinct / 2;
}
