import type { NodeState } from '#model';
import { WHOLE_NODE, type ThresholdRule } from '../rule.js';

/** A rule for each of a node's own measures. What another SQL gave under the same name is not compared with it. */
export function measureRules(latest: NodeState): ThresholdRule[] {
  return Object.entries(latest.profile?.measures ?? {}).map(([name, { sql }]) => ({
    kind: 'threshold',
    name: `measures.${name}`,
    learnsLevel: true,
    columns: WHOLE_NODE,
    valueOf: ({ profile }) => (profile?.measures?.[name]?.sql === sql ? profile.measures[name].value : undefined),
    label: () => name,
  }));
}
