import { WHOLE_NODE, type ThresholdRule } from '../rule.js';

/** The change in rows, as a share of the rows before. */
export const rowCount: ThresholdRule = {
  kind: 'threshold',
  name: 'rowCount',
  defaults: { unit: 'share', warn: 0.1, fail: 0.5 },
  grows: true,
  columns: WHOLE_NODE,
  valueOf: ({ profile }) => profile?.rows,
  label: () => 'rows',
};
