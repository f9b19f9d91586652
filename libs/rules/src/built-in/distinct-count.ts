import type { NodeState } from '#model';
import type { Evidence, ThresholdRule } from '../rule.js';
import { columnIn, judgedColumns, namesOf } from './columns.js';
import { isSmallGain } from './small-table.js';

/** Up to this many values, the category rules say which of them went. */
const FEW_VALUES = 100;

/** The change in a column's distinct values, as a share of those before. */
export const distinctCount: ThresholdRule<string> = {
  kind: 'threshold',
  name: 'distinctCount',
  defaults: { unit: 'share', warn: 0.5, direction: 'down' },
  grows: true,
  yieldsTo: ['rowCount', 'nullRate', 'columnMean', 'columnRetyped'],
  columns: (evidence) => namesOf(judgedColumns(evidence)),
  valueOf: (state, column) => columnIn(state, column)?.distinct,
  label: (column) => `the distinct values of ${column}`,
  // Two estimates of one count can differ by a half.
  isSlight: ({ evidence, column, before, after }) =>
    isSmallGain(before, after) || (isEstimated(evidence, column) && after > before / 3 && after < before * 3),
  isOrdinary({ evidence, column, before, after }) {
    const present = (state: NodeState): number => state.profile!.rows - columnIn(state, column)!.nulls;
    const kept = Math.min(1, present(evidence.after) / present(evidence.before!));
    return before <= FEW_VALUES || after >= 0.5 * kept * before;
  },
};

function isEstimated({ before, after }: Evidence, column: string): boolean {
  return [before, after].some((state) => columnIn(state, column)?.distinctIsExact === false);
}
