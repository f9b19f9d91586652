import type { NodeState } from '#model';
import type { Rule } from '../rule.js';
import { categoryAdded, categoryVanished } from './categories.js';
import { columnMean } from './column-mean.js';
import { columnSum } from './column-sum.js';
import { distinctCount } from './distinct-count.js';
import { distributionShift } from './distribution-shift.js';
import { logicChanged } from './logic-changed.js';
import { measureRules } from './measures.js';
import { nodeFailed } from './node-failed.js';
import { nullRate } from './null-rate.js';
import { repeatedKeys } from './repeated-keys.js';
import { rowsChanged, rowsRemoved } from './row-changes.js';
import { rowCount } from './row-count.js';
import { columnAdded, columnRemoved, columnRenamed, columnRetyped } from './schema.js';
import { testFailed } from './test-failed.js';
import { duration, freshness } from './times.js';

/** The most telling come first. */
export const RULES: Rule[] = [
  nodeFailed,
  testFailed,
  columnRemoved,
  columnRetyped,
  columnRenamed,
  columnAdded,
  rowCount,
  repeatedKeys,
  nullRate,
  columnMean,
  columnSum,
  categoryVanished,
  categoryAdded,
  distinctCount,
  distributionShift,
  rowsRemoved,
  rowsChanged,
  freshness,
  duration,
  logicChanged,
];

/** The event rules that also hold for a segment. */
export const SEGMENT_EVENTS: Rule[] = [categoryVanished, categoryAdded];

/** The built-in rules, and one for each of the node's own measures. */
export function rulesFor(state: NodeState): Rule[] {
  return [...RULES, ...measureRules(state)];
}
