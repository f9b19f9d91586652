import type { NumericProfile } from '#model';
import type { ThresholdRule } from '../rule.js';
import { columnIn, quantities } from './columns.js';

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
    const [was, now] = [columnIn(evidence.before, column), columnIn(evidence.after, column)];
    if (!was?.numeric || !now?.numeric) return undefined;
    return spreadOf(was.numeric, now.numeric, Math.min(was.distinct, now.distinct));
  },
};

/**
 * The smaller standard deviation, so that multiplying by 100 and dividing by 100 are equally far. A few totals can
 * lie close together by chance, so the spread is at least a share of the mean: all of it for one distinct value, a
 * tenth from 100 on.
 */
function spreadOf(was: NumericProfile, now: NumericProfile, distinct: number): number {
  const floor = Math.max(0.1, 1 / Math.sqrt(Math.max(distinct, 1)));
  const [narrow = 0, wide = 0] = [was, now]
    .map(({ stddev, mean }) => Math.max(stddev, floor * Math.abs(mean)))
    .sort((a, b) => a - b);
  return narrow > 0 ? narrow : wide;
}
