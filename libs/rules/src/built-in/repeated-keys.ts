import { counted, listed } from '#model';
import { WHOLE_NODE, type ThresholdRule } from '../rule.js';

/** The rows beyond the first of their key. */
export const repeatedKeys: ThresholdRule = {
  kind: 'threshold',
  name: 'repeatedKeys',
  defaults: { unit: 'amount', fail: 0, direction: 'up' },
  columns: WHOLE_NODE,
  valueOf: ({ profile }) => profile?.repeatedKeys ?? undefined,
  label: () => 'rows that repeat a key',
  restate({ evidence: { key }, before, after }) {
    const message = `${listed(key)} ${key.length > 1 ? 'are' : 'is'} no longer unique: ${counted(after, 'row')} too many`;
    return before > 0 ? undefined : { message };
  },
};
