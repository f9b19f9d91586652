import type { NumericProfile } from '#model';
import type { Evidence, ThresholdRule } from '../rule.js';
import { columnIn, onlyGainedRows, quantities } from './columns.js';
import { gainedFewRows } from './small-table.js';

/** How far a numeric column's mean moved: in units of the column's spread, or as a share of the mean before. */
export const columnMean: ThresholdRule<string> = {
  kind: 'threshold',
  name: 'columnMean',
  defaults: { unit: 'amount', warn: 1, fail: 3 },
  columns: quantities,
  valueOf: (state, column) => columnIn(state, column)?.numeric?.mean,
  label: (column) => `the mean of ${column}`,
  yardstick({ evidence, column }, unit) {
    if (unit === 'share') return undefined;
    const [was, now] = [columnIn(evidence.before, column)!, columnIn(evidence.after, column)!];
    return spreadOf(was.numeric!, now.numeric!, Math.min(was.distinct, now.distinct));
  },
  isSlight: ({ evidence, column }) => isSlight(evidence, column),
};

function isSlight(evidence: Evidence, column: string): boolean {
  const [was, now] = [columnIn(evidence.before, column)?.numeric, columnIn(evidence.after, column)!.numeric!];
  return (gainedFewRows(evidence) && onlyGainedRows(evidence, column)) || (!!was && isMovedByOutliers(was, now));
}

/**
 * The smaller standard deviation, so that multiplying by 100 and dividing by 100 are equally far. A few totals can
 * lie close together by chance, so the spread is at least a share of the mean: all of it for one distinct value, a
 * tenth from 100 on.
 */
function spreadOf(was: NumericProfile, now: NumericProfile, distinct: number): number {
  const floor = Math.max(0.1, 1 / Math.sqrt(Math.max(distinct, 1)));
  const [narrow, wide] = [was, now]
    .map(({ stddev, mean }) => Math.max(stddev, floor * Math.abs(mean)))
    .sort((a, b) => a - b);
  return narrow! > 0 ? narrow! : wide!;
}

/** A few extreme values drag a mean along: the move is within two standard errors, and the median has not doubled. */
function isMovedByOutliers(was: NumericProfile, now: NumericProfile): boolean {
  const standardError = Math.hypot(was.stddev / Math.sqrt(was.count), now.stddev / Math.sqrt(now.count));
  const [from, to] = [medianOf(was), medianOf(now)];
  return (
    Math.abs(now.mean - was.mean) < 2 * standardError && Math.abs(to - from) <= Math.min(Math.abs(from), Math.abs(to))
  );
}

const medianOf = ({ quantiles }: NumericProfile): number => quantiles[Math.floor(quantiles.length / 2)] ?? 0;
