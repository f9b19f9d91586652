import { rankOf, type RuleLevel } from '#model';
import type { Subject, Verdict } from './subject.js';
import { formatOf, readingOf, type Reading } from './reading.js';
import type { ThresholdRule } from './rule.js';
import { isLearned, isWatched, limitCrossed, limitOf, type Limit, type Limits } from './settings.js';
import { thresholdVerdict } from './threshold-verdict.js';
import { assessLevel } from './usual/levels.js';

interface Case extends Subject {
  rule: ThresholdRule;
  column: string | null;
  limits: Limits;
  levels: readonly RuleLevel[];
}

type Outcome = Limit & Pick<Verdict, 'observed' | 'before' | 'after' | 'message' | 'band' | 'byChange'>;

/** One measure against its bounds, its learned band and its fixed thresholds. The gravest result is the verdict. */
export function judgeMeasure(given: Case): Verdict | undefined {
  const { rule, column, evidence } = given;
  const [gravest] = [outOfBounds(given), outOfBand(given), movedTooFar(given), lostItsValue(given)]
    .filter((outcome) => outcome !== undefined)
    .sort((a, b) => rankOf(b.severity) - rankOf(a.severity));
  if (gravest === undefined) return undefined;
  const { severity, threshold, source, isDefault: _, observed, ...facts } = gravest;
  const about = { rule: rule.name, severity, node: evidence.after.node.name, column };
  return { ...about, observed, threshold, thresholdSource: source, ...facts };
}

function valueBefore({ rule, column, evidence: { before } }: Case): number | null {
  return (before && rule.valueOf(before, column, null)) ?? null;
}

/** A threshold that is a time, such as `26h`, is a bound too. */
function outOfBounds(given: Case): Outcome | undefined {
  const { rule, column, limits, evidence } = given;
  const { min, max, unit, warn, fail } = limits;
  if (!min && !max && !(unit === 'time' && (warn || fail))) return undefined;
  const value = rule.valueOf(evidence.after, column, evidence.before);
  if (typeof value !== 'number') return undefined;
  const outside = [min && value < min.threshold && min, max && value > max.threshold && max].find(Boolean);
  const limit = outside || (unit === 'time' ? limitCrossed(limits, value) : undefined);
  if (limit === undefined) return undefined;
  const side = limit === min ? 'under the minimum' : 'over the limit';
  const message = `${rule.label(column)} came to ${formatOf(rule, value)}, ${side} of ${formatOf(rule, limit.threshold)}`;
  return { ...limit, observed: value, before: valueBefore(given), after: value, message, byChange: false };
}

function outOfBand(given: Case): Outcome | undefined {
  const { rule, column, limits, evidence, past, levels } = given;
  if (!rule.learnsLevel || !isLearned(limits)) return undefined;
  const limit = limitOf(levels, column);
  const usual = assessLevel(rule, column, past.states, evidence.after, limit);
  const value = rule.valueOf(evidence.after, column, evidence.before);
  if (!usual || usual.score <= limit || typeof value !== 'number') return undefined;
  const { expected, low, high, score } = usual;
  const counts =
    limits.minChange === undefined
      ? !rule.isSlight?.({ evidence, column, before: expected, after: value })
      : Math.abs(value - expected) >= limits.minChange;
  const { warn, fail } = limits.auto;
  const severity = fail && (!warn || score > 2 * limit) ? 'fail' : 'warn';
  const source = limits.auto[severity];
  if (!source || !counts || !isWatched(limits, value - expected)) return undefined;
  const range = [...new Set([low, high].map((number) => formatOf(rule, number)))].join(' to ');
  return {
    severity,
    source,
    threshold: value < low ? low : high,
    observed: value,
    band: { expected, low, high },
    before: valueBefore(given),
    after: value,
    message: `${rule.label(column)} came to ${formatOf(rule, value)}, and the history expects ${range}`,
    byChange: false,
  };
}

function movedTooFar(given: Case): Outcome | undefined {
  const { rule, column, limits, evidence, past } = given;
  if (limits.unit === 'time' || !(limits.warn || limits.fail)) return undefined;
  const reading = readingOf(rule, evidence, column, limits.unit);
  if (reading === undefined) return undefined;
  const step = past.preceding && readingOf(rule, { ...evidence, before: past.preceding }, column, limits.unit);
  const open = past.open.find((finding) => finding.rule === rule.name && finding.column === column);
  const limit = thresholdVerdict({ reading, step: step ?? reading, limits, open, grows: rule.grows ?? false });
  if (limit === undefined || (open === undefined && isMend(given, reading))) return undefined;
  const { observed, before, after, message } = reading;
  return { ...limit, observed, before, after, message, byChange: true };
}

/**
 * A run that only warned is the baseline, faults and all. Mending it can move a measure further than the fault did, as
 * growth hid a part of the fault.
 */
function isMend({ rule, column, limits, evidence, past }: Case, reading: Reading): boolean {
  if (rule.stepwise || past.open.length === 0 || !evidence.before?.outcome?.raised.length) return false;
  const clean = evidence.earlier?.findLast(({ outcome }) => !outcome?.raised.length);
  const normal = clean && rule.valueOf(clean, column, null);
  return typeof normal === 'number' && limitCrossed(limits, reading.observedFrom(normal)) === undefined;
}

/** A sum over no rows is NULL, and that is past any threshold. */
function lostItsValue(given: Case): Outcome | undefined {
  const { rule, column, limits, evidence } = given;
  const { warn, fail } = limits.auto;
  const source = fail ?? warn;
  const learned = source && { severity: fail ? ('fail' as const) : ('warn' as const), threshold: 0, source };
  const limit = limits.min ?? limits.max ?? limits.fail ?? limits.warn ?? learned;
  if (!limit || rule.valueOf(evidence.after, column, evidence.before) !== null) return undefined;
  const before = valueBefore(given);
  if (before === null && !limits.min) return undefined;
  const message = `${rule.label(column)} has no value${before === null ? '' : `, and was ${formatOf(rule, before)}`}`;
  return { ...limit, observed: null, before, after: null, message, byChange: false };
}
