import type { Evidence, ThresholdRule } from '../rule.js';
import { columnIn, judgedColumns, namesOf } from './columns.js';

/** The change in a column's distinct values, as a share of those before. */
export const distinctCount: ThresholdRule<string> = {
  kind: 'threshold',
  name: 'distinctCount',
  defaults: { unit: 'share', warn: 0.5, direction: 'down' },
  suits: ({ distinct }) => distinct > 100,
  grows: true,
  columns: (evidence) => namesOf(judgedColumns(evidence)),
  valueOf: (state, column) => columnIn(state, column)?.distinct,
  label: (column) => `the distinct values of ${column}`,
  // Two estimates of one count can differ by a half.
  isSlight: ({ evidence, column, before, after }) =>
    isEstimated(evidence, column) && after > before / 3 && after < before * 3,
};

function isEstimated({ before, after }: Evidence, column: string): boolean {
  return [before, after].some((state) => columnIn(state, column)?.distinctIsExact === false);
}
