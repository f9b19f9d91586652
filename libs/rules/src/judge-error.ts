import type { Observation, Problem, RuleLevel } from '#model';
import { eventSettingOf } from './settings.js';

/** The finding that tells a node's owner why it was not checked, or not in full. `isRead` says if it has a snapshot. */
export function judgeError(
  node: string,
  { code, message }: Problem,
  isRead: boolean,
  levels: readonly RuleLevel[],
): Observation[] {
  const rule = isRead ? 'checkFailed' : 'tableUnreadable';
  const { severity, source, isDefault } = eventSettingOf({ name: rule, severity: 'fail' }, levels, null);
  if (severity === 'off') return [];
  // The table is there, and the write that replaced it is the next run's to check.
  const isMild = isDefault && code === 'snapshot_superseded';
  return [
    {
      rule,
      severity: isMild ? 'warn' : severity,
      node,
      column: null,
      observed: null,
      threshold: null,
      thresholdSource: source,
      before: null,
      after: code,
      message: `the table could not be ${isRead ? 'checked in full' : 'read'}: ${message}`,
    },
  ];
}

/** The finding on a node that its pipeline has lost. */
export function judgeRemoval(node: string, levels: readonly RuleLevel[]): Observation[] {
  return warning('nodeRemoved', node, 'it is no longer in the pipeline', levels);
}

/** The finding on a node that read what another pipeline failed to rebuild. */
export function judgeStaleInput(node: string, message: string, levels: readonly RuleLevel[]): Observation[] {
  return warning('inputStale', node, message, levels);
}

function warning(rule: string, node: string, message: string, levels: readonly RuleLevel[]): Observation[] {
  const { severity, source } = eventSettingOf({ name: rule, severity: 'warn' }, levels, null);
  if (severity === 'off') return [];
  const limit = { observed: null, threshold: null, thresholdSource: source };
  return [{ rule, severity, node, column: null, ...limit, before: null, after: null, message }];
}
