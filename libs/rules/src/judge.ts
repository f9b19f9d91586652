import { isDeepStrictEqual } from 'node:util';
import { rankOf, worstOf, type NodeState, type Observation, type RuleLevel } from '#model';
import { judgeMeasure } from './judge-measure.js';
import { judgePace } from './pace.js';
import { NO_PAST, type Past } from './past.js';
import type { EventRule, Evidence, Rule } from './rule.js';
import { rulesFor, SEGMENT_EVENTS } from './built-in/index.js';
import { freshness } from './built-in/times.js';
import { segmentsOf, segmentText } from './segments.js';
import { eventSettingOf, limitsOf } from './settings.js';
import type { Subject, Verdict } from './subject.js';

/** Applies every rule to one node, and to each of its segments. */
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
  const parts = segments.flatMap((subject) =>
    judgeSubject(segmentRules, subject, levels).map((verdict) => ({
      ...verdict,
      segment: subject.segment,
      message: `where ${segmentText(subject.segment)}, ${verdict.message}`,
    })),
  );
  // What happened to most segments happened to the table, and one finding says so.
  const covered = whole.filter((one) => parts.filter((part) => isAlike(one, part)).length > segments.length / 2);
  return [...whole, ...parts.filter((part) => !covered.some((one) => isAlike(one, part)))];
}

const isAlike = (one: Observation, other: Observation): boolean =>
  one.rule === other.rule && one.column === other.column;

function judgeSubject(rules: readonly Rule[], given: Subject, levels: readonly RuleLevel[]): Verdict[] {
  const open = given.past.open.filter(({ segment }) => isDeepStrictEqual(segment, given.segment));
  const subject = { ...given, past: { ...given.past, open } };
  const found: Verdict[] = [];
  for (const rule of rules) {
    if (rule.kind === 'event') {
      found.push(...judgeEvents(rule, rules, subject, levels, found));
      continue;
    }
    const told = found.filter((other) => rule.yieldsTo?.includes(other.rule));
    for (const column of rule.columns(subject.evidence)) {
      const limits = limitsOf(rule, levels, column);
      const gravest = worstOf(told.filter((other) => other.column === column || other.column === null));
      for (const severity of ['warn', 'fail'] as const) {
        if (limits[severity]?.isDefault && rankOf(severity) <= rankOf(gravest)) limits[severity] = undefined;
      }
      const verdict = judgeMeasure({ rule, column, limits, levels, ...subject });
      if (verdict) found.push(verdict);
    }
  }
  return found;
}

function judgeEvents(
  rule: EventRule,
  rules: readonly Rule[],
  { evidence, past }: Subject,
  levels: readonly RuleLevel[],
  found: readonly Verdict[],
): Verdict[] {
  const family = rules.filter((other) => other.kind === 'event' && rule.family && other.family === rule.family);
  const undoable = past.open.filter((open) => family.some(({ name }) => name === open.rule));
  return rule.detect(evidence).flatMap((occurrence) => {
    const { column, before, after, message, mild, ordinary, yieldsTo, rows = Infinity } = occurrence;
    const isTold = found.some((other) => other.rule === yieldsTo && other.column === column);
    const { severity, source, isDefault, minChange } = eventSettingOf(rule, levels, column);
    const isReturn = undoable.some((open) =>
      isDeepStrictEqual([open.column, open.before, open.after], [column, after, before]),
    );
    if (severity === 'off' || isReturn || ((ordinary || isTold) && isDefault) || rows < minChange) return [];
    const about = { rule: rule.name, severity: mild ? 'warn' : severity, node: evidence.after.node.name, column };
    const limit = { observed: null, threshold: null, thresholdSource: source };
    return [{ ...about, ...limit, before, after, message, byChange: false }];
  });
}
