import type { ThresholdRule } from '../rule.js';
import { columnIn, quantities } from './columns.js';

/** The change in a numeric column's sum, as a share of the sum before. */
export const columnSum: ThresholdRule<string> = {
  kind: 'threshold',
  name: 'columnSum',
  grows: true,
  learnsLevel: true,
  columns: quantities,
  valueOf: (state, column) => columnIn(state, column)?.numeric?.sum,
  label: (column) => `the sum of ${column}`,
};
