import { formatPercent, type NodeState } from '#model';
import type { ThresholdRule } from '../rule.js';
import { countsOf, holdsCategories, totalOf, type Counts } from './category-counts.js';
import { columnIn, isIdentifier, judgedColumns, namesOf } from './columns.js';

/**
 * The share of a column's values that would have to move to give the distribution before. For numbers that is the
 * Kolmogorov-Smirnov distance, from the quantiles; for categories, the total variation distance.
 */
export const distributionShift: ThresholdRule<string> = {
  kind: 'threshold',
  name: 'distributionShift',
  defaults: { unit: 'share', warn: 0.5 },
  suits: holdsCategories,
  stepwise: true,
  columns: (evidence) => namesOf(judgedColumns(evidence).filter((column) => !isIdentifier(evidence, column))),
  valueOf: (state, column, previous) => distance(previous, state, column),
  label: (column) => `the shift in the distribution of ${column}`,
  format: formatPercent,
  yardstick: () => 1,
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
