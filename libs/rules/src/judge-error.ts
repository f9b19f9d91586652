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
