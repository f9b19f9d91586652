import { formatDuration, type NodeState, type Pace, type RuleLevel } from '#model';
import { DAY_MS } from './usual/calendar.js';
import { median } from './usual/statistics.js';
import { freshness } from './built-in/times.js';
import { limitsOf } from './settings.js';
import type { Verdict } from './subject.js';

/** Enough to hold a month's end. */
const DAYS_KEPT = 35;
/** Fewer changes on fewer days are a table being set up, and no habit. */
const LEAST_DAYS = 3;
const LEAST_CHANGES = 10;
const GRACE_MS = 3_600_000;
/** A table that has not been watched for a week may be about to take its first long weekend. */
const LONG_WEEKEND_MS = 4 * DAY_MS;

/** Takes in a change at `changedAt`, where the one before was at `since`. */
export function paceAfter(pace: Pace | undefined, since: string, changedAt: string): Pace {
  const day = changedAt.slice(0, 10);
  const pauseMs = Math.max(Date.parse(changedAt) - Date.parse(since), pace?.pausesMs[day] ?? 0);
  const days = Object.entries({ ...pace?.pausesMs, [day]: pauseMs }).slice(-DAYS_KEPT);
  return { changes: (pace?.changes ?? 0) + 1, pausesMs: Object.fromEntries(days) };
}

/** How long a table may stand still before it has stopped. Undefined for one with no habit of changing. */
export function patienceMsOf({ changes, pausesMs }: Pace): number | undefined {
  const pauses = Object.values(pausesMs);
  if (pauses.length < LEAST_DAYS && changes < LEAST_CHANGES) return undefined;
  const days = Object.keys(pausesMs).map(Date.parse);
  const usual = median(pauses);
  const unevenness = median(pauses.map((pause) => Math.abs(pause - usual)));
  const learned = 1.5 * Math.max(...pauses) + 4 * unevenness + GRACE_MS;
  return Math.max(...days) - Math.min(...days) < 7 * DAY_MS ? Math.max(learned, LONG_WEEKEND_MS) : learned;
}

/** The default of `freshness` in a scheduled pipeline, where no run comes to say that a table was left as it was. */
export function judgePace(state: NodeState, levels: readonly RuleLevel[]): Verdict[] {
  const { warn, fail, max } = limitsOf(freshness, levels, null);
  const nearest = levels.findLast(({ column, rules }) => column === undefined && rules.freshness)?.rules.freshness;
  if (warn || fail || max || nearest === 'off' || nearest?.warn === 'off') return [];
  const pace = state.profile ? state.outcome?.pace : undefined;
  const threshold = pace && patienceMsOf(pace);
  const ageMs = freshness.valueOf(state, null, null);
  if (!pace || !threshold || !ageMs || ageMs <= threshold) return [];
  const longest = formatDuration(Math.max(...Object.values(pace.pausesMs)));
  const message = `the table has not changed for ${formatDuration(ageMs)}, and its longest recent pause was ${longest}`;
  const about = { rule: freshness.name, severity: 'warn', node: state.node.name, column: null } as const;
  const limit = { observed: ageMs, threshold, thresholdSource: 'rules.freshness.warn' };
  return [{ ...about, ...limit, before: null, after: ageMs, message, byChange: false }];
}
