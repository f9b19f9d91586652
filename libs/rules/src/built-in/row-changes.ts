import { counted, formatPercent, type NodeState } from '#model';
import { WHOLE_NODE, type ThresholdRule } from '../rule.js';

export const rowsChanged = rowChanges('rowsChanged', 'changed');
export const rowsRemoved = rowChanges('rowsRemoved', 'removed');

/** The rows that the diff found changed or removed, as a share of the baseline's. */
function rowChanges(name: 'rowsChanged' | 'rowsRemoved', kind: 'changed' | 'removed'): ThresholdRule {
  const countOf = (state: NodeState | null): number | undefined => state?.outcome?.rows?.[kind] ?? undefined;
  const baseOf = (state: NodeState | null): number => Math.max(state?.profile?.rows ?? 0, 1);
  return {
    kind: 'threshold',
    name,
    stepwise: true,
    columns: WHOLE_NODE,
    valueOf(state, _, previous) {
      const count = countOf(state);
      // While a fault holds the baseline still, each run's count includes those of the runs before it.
      const isCumulative = previous?.outcome?.baseline === state.outcome?.baseline;
      return count !== undefined && isCumulative ? Math.max(0, count - (countOf(previous) ?? 0)) : count;
    },
    label: () => `${kind} rows`,
    yardstick: ({ evidence }) => baseOf(evidence.before),
    restate: ({ evidence, after }) => ({
      message: `${counted(after, 'row')} (${formatPercent(after / baseOf(evidence.before))}) ${after === 1 ? 'was' : 'were'} ${kind}`,
    }),
  };
}
