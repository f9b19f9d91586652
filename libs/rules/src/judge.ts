import { isDeepStrictEqual } from 'node:util';
import { type NodeState, type Observation, type RuleLevel } from '#model';
import { judgeMeasure } from './judge-measure.js';
import { judgePace } from './pace.js';
import { NO_PAST, type Past } from './past.js';
import type { EventRule, Evidence, Rule } from './rule.js';
import { columnIn } from './built-in/columns.js';
import { rulesFor, SEGMENT_EVENTS } from './built-in/index.js';
import { freshness } from './built-in/times.js';
import { ofSegments, segmentsOf } from './segments.js';
import { eventSettingOf, isFixed, limitsOf } from './settings.js';
import type { Subject, Verdict } from './subject.js';

/** Applies the rules that have thresholds or a severity to one node, and to each of its segments. */
export function judgeNode(evidence: Evidence, levels: readonly RuleLevel[], past: Past = NO_PAST): Verdict[] {
  return judgeBy(rulesFor(evidence.after), evidence, levels, past);
}

/** What the clock alone would raise at `now` on a scheduled node that is still as `state` left it. */
export function judgeAge(state: NodeState, levels: readonly RuleLevel[], now: Date): Verdict[] {
  const after = { ...state, startedAt: now.toISOString() };
  const evidence = { before: state, after, diff: { logic: [], table: null }, key: [], exclude: [], isScheduled: true };
  return judgeBy([freshness], evidence, levels, NO_PAST);
}

function judgeBy(rules: readonly Rule[], evidence: Evidence, levels: readonly RuleLevel[], past: Past): Verdict[] {
  const whole = judgeSubject(rules, { evidence, past }, levels);
  const stalled = evidence.isScheduled ? judgePace(evidence.after, levels) : [];
  whole.push(...stalled.filter((one) => !whole.some((other) => isAlike(one, other))));
  const segments = segmentsOf(evidence, past);
  const segmentRules = rules.filter((rule) => rule.kind === 'threshold' || SEGMENT_EVENTS.includes(rule));
  const parts = segments.map((subject) => ({ ...subject, verdicts: judgeSubject(segmentRules, subject, levels) }));
  return [...whole, ...ofSegments(whole, parts)];
}

const isAlike = (one: Observation, other: Observation): boolean =>
  one.rule === other.rule && one.column === other.column;

function judgeSubject(rules: readonly Rule[], given: Subject, levels: readonly RuleLevel[]): Verdict[] {
  const open = given.past.open.filter(({ segment }) => isDeepStrictEqual(segment, given.segment));
  const subject = { ...given, past: { ...given.past, open } };
  const found: Verdict[] = [];
  for (const rule of rules) {
    if (rule.kind === 'event') {
      found.push(...judgeEvents(rule, rules, subject, levels));
      continue;
    }
    for (const column of rule.columns(subject.evidence)) {
      const limits = limitsOf(rule, levels, column);
      // A default speaks only where the model has not, and says nothing more of what has a finding already.
      const isTold = found.some((other) => other.column === column && other.threshold !== null);
      if (!isFixed(limits) && (isTold || !hasDefault(rule, subject.evidence, column)))
        limits.warn = limits.fail = undefined;
      const verdict = judgeMeasure({ rule, column, limits, levels, ...subject });
      if (verdict) found.push(verdict);
    }
  }
  return found;
}

function hasDefault(rule: Rule, { isModelled, before, lastColumns }: Evidence, column: string | null): boolean {
  const was = column === null ? undefined : columnIn(before, column);
  const isBack = was !== undefined && lastColumns?.includes(was.name) === false;
  return (!isModelled || isBack) && (!was || (rule.suits?.(was, before?.profile?.rows ?? 0) ?? true));
}

function judgeEvents(
  rule: EventRule,
  rules: readonly Rule[],
  { evidence, past }: Subject,
  levels: readonly RuleLevel[],
): Verdict[] {
  const family = rules.filter((other) => other.kind === 'event' && rule.family && other.family === rule.family);
  const undoable = past.open.filter((open) => family.some(({ name }) => name === open.rule));
  return rule.detect(evidence).flatMap((occurrence) => {
    const { column, before, after, message, mild, grave, ordinary, rows = Infinity } = occurrence;
    const { severity, source, isDefault, minChange } = eventSettingOf(rule, levels, column);
    const isReturn = undoable.some((open) =>
      isDeepStrictEqual([open.column, open.before, open.after], [column, after, before]),
    );
    if (
      severity === 'off' ||
      (ordinary && isDefault) ||
      isReturn ||
      (isDefault && rule.isModelled && !hasDefault(rule, evidence, column)) ||
      rows < minChange
    )
      return [];
    const own = mild ? 'warn' : grave && isDefault ? 'fail' : severity;
    const about = { rule: rule.name, severity: own, node: evidence.after.node.name, column };
    const limit = { observed: null, threshold: null, thresholdSource: source };
    return [{ ...about, ...limit, before, after, message, byChange: false }];
  });
}
