import { isDeepStrictEqual } from 'node:util';
import type { NodeState, PastState, Raised, Row, RuleLevel } from '#model';
import type { ThresholdRule } from '../rule.js';
import { rulesFor } from '../built-in/index.js';
import { isLearned, limitsOf } from '../settings.js';
import { expectedBands, type Bands, type Point } from './bands.js';
import { DAY_MS } from './calendar.js';

/** One series of numbers in a node's history. */
export interface Measure {
  rule: ThresholdRule;
  column: string | null;
  segment: Row | undefined;
  levels: readonly RuleLevel[];
}

/** A measure's value in `state`, and what the states before it expect. `bands` is null until they are enough. */
export function bandsFor(
  measure: Measure,
  past: readonly PastState[],
  state: NodeState,
): { value: number | null | undefined; bands: Bands | null } {
  const { rule, column } = measure;
  const reset = past.findLastIndex(
    ({ accepted, outcome }) => accepted && outcome?.raised.some((raised) => moves(raised, measure)),
  );
  const habits = habitsOf(past);
  const sound = past
    .slice(Math.max(reset, 0))
    .filter((earlier) => earlier.accepted || !isIncident(earlier, measure, habits));
  const points = sound.flatMap((earlier, index): Point[] => {
    const value = rule.valueOf(earlier, column, sound[index - 1] ?? null);
    return typeof value === 'number' ? [{ at: Date.parse(earlier.startedAt), value }] : [];
  });
  return {
    value: rule.valueOf(state, column, sound.at(-1) ?? null),
    bands: expectedBands(points, Date.parse(state.startedAt)),
  };
}

/** The finding is about this measure, or about the rows under it, in its segment or in the whole table. */
function moves({ rule, column, segment }: Raised, measure: Measure): boolean {
  const isAbout = (rule === measure.rule.name && column === measure.column) || rule === 'rowCount';
  return isAbout && (segment === undefined || isDeepStrictEqual(segment, measure.segment));
}

const subjectOf = ({ rule, column }: Raised): string => JSON.stringify([rule, column]);

/** The fixed thresholds that fired anew at least twice, and about every second week or oftener. */
function habitsOf(past: readonly PastState[]): Set<string> {
  const episodes = new Map<string, number>();
  let standing = new Set<string>();
  for (const { outcome } of past) {
    const fired = new Set(outcome?.raised.filter(({ byChange }) => byChange).map(subjectOf));
    for (const subject of fired) if (!standing.has(subject)) episodes.set(subject, (episodes.get(subject) ?? 0) + 1);
    standing = fired;
  }
  const days = past.length && (Date.parse(past.at(-1)!.startedAt) - Date.parse(past[0]!.startedAt)) / DAY_MS;
  return new Set([...episodes].flatMap(([subject, count]) => (count >= Math.max(2, days / 14) ? subject : [])));
}

function isIncident(state: PastState, measure: Measure, habits: ReadonlySet<string>): boolean {
  return (state.outcome?.raised ?? []).some((raised) => {
    if (raised.segment && measure.segment && !isDeepStrictEqual(raised.segment, measure.segment)) return false;
    if (raised.byChange && habits.has(subjectOf(raised)) && isLearnedToday(raised, state, measure.levels)) return false;
    // A fixed threshold on the rows warns every weekend, and the measures over those rows must still learn weekends.
    if (raised.byChange && raised.severity === 'warn' && raised.rule !== measure.rule.name) return false;
    return raised.severity === 'fail' || moves(raised, measure);
  });
}

/** A fixed threshold that `auto` has since replaced fired every Monday, and those are the days to learn from. */
function isLearnedToday({ rule: name, column }: Raised, state: NodeState, levels: readonly RuleLevel[]): boolean {
  const rule = rulesFor(state).find((candidate) => candidate.name === name);
  if (rule?.kind !== 'threshold') return false;
  const limits = limitsOf(rule, levels, column);
  return isLearned(limits) || !(limits.warn ?? limits.fail);
}

/** Whether any rule of these levels learns its threshold. */
export function learns(levels: readonly RuleLevel[]): boolean {
  return levels.some(({ rules }) =>
    Object.values(rules).some((setting) => typeof setting === 'object' && Object.values(setting).includes('auto')),
  );
}
