import { countOnly, type Change, type ColumnSample, type NodeState, type PastState, type RowsProfile } from '#model';
import { countsOf } from '../built-in/category-counts.js';
import type { ThresholdRule } from '../rule.js';
import { assess } from './assess.js';
import { experienceOf, type PastChange } from './lessons.js';
import { sizes, type Measure, type Surprise } from './measure.js';
import { clamp, median } from './statistics.js';

// What has no rows of its own to sample is judged by the same model, through its profiles.

/**
 * The change between two profiles, as of a segment. Where the table only gained rows, their difference is the new
 * rows'. Otherwise all the rows count as replaced.
 */
export function changeBetween(before: NodeState, after: NodeState, isAppended: boolean): Change | undefined {
  const [was, now] = [before.profile, after.profile];
  if (!was || !now) return undefined;
  const kept = isAppended && now.rows >= was.rows ? was : undefined;
  return {
    at: after.startedAt,
    since: before.startedAt,
    rowsBefore: was.rows,
    rowsAfter: now.rows,
    added: sampleOf(now, kept),
    changed: countOnly(0),
    removed: countOnly(kept ? 0 : was.rows),
    changedByColumn: {},
    before: sampleOf(was),
  };
}

function sampleOf(profile: RowsProfile, less?: RowsProfile): Change['added'] {
  const rows = profile.rows - (less?.rows ?? 0);
  const columns = profile.columns.map((column): ColumnSample => {
    const old = less?.columns.find(({ name }) => name === column.name);
    const [counts, oldCounts] = [countsOf(column), countsOf(old)];
    const values = [...(counts ?? [])].map(([value, count]): [string, number] => [
      value,
      count - (oldCounts?.get(value) ?? 0),
    ]);
    const count = (column.numeric?.count ?? 0) - (old?.numeric?.count ?? 0);
    const mean = ((column.numeric?.sum ?? 0) - (old?.numeric?.sum ?? 0)) / count;
    const logSd = Math.min(2, (column.numeric?.stddev ?? 0) / Math.abs(mean));
    // The mean stands for every number, and only its size is judged.
    const size = {
      count,
      sized: count,
      negatives: 0,
      wholes: 0,
      min: 0,
      max: 0,
      median: mean,
      logMean: Math.log(Math.abs(mean)),
      logSd,
    };
    return {
      name: column.name,
      nulls: column.nulls - (old?.nulls ?? 0),
      ...(counts && column.type.kind === 'text' && { top: { values, unlisted: 0, isText: true } }),
      ...(count > 0 && Math.abs(mean) > (column.numeric?.stddev ?? 0) / 3 && { numbers: size }),
    };
  });
  return { rows, sampled: rows, columns: rows > 0 ? columns : [] };
}

/** A number needs so many earlier runs before anything is expected of it. */
const LEAST_RUNS = 5;

/** The first runs were never judged, so one that lies far outside a week or more of later ones counts as their nearest. */
function withoutWildStart(readings: number[]): number[] {
  const later = readings
    .slice(LEAST_RUNS + 1, -1)
    .slice(0, 9)
    .filter(Number.isFinite);
  if (later.length < 7) return readings;
  const [least, most] = [Math.min(...later), Math.max(...later)];
  return readings.map((value, index) => {
    const nearest = clamp(value, least, most);
    return index <= LEAST_RUNS && Math.abs(value - nearest) > most - least ? nearest : value;
  });
}

/**
 * A number of the whole table, such as a sum or a user's measure, against its earlier runs. One that hardly ever falls
 * is judged by what each run adds to it.
 */
export function assessLevel(
  rule: ThresholdRule,
  column: string | null,
  all: readonly PastState[],
  state: NodeState,
  limit: number,
): Surprise | undefined {
  // An accepted finding sets a new level, of which the runs before it say nothing.
  const isNewLevel = ({ accepted, outcome }: PastState): boolean =>
    accepted && !!outcome?.raised.some((one) => one.rule === rule.name && one.column === column);
  const past = all.slice(Math.max(all.findLastIndex(isNewLevel), 0));
  const states = [...past, state];
  const values = states.map((one, index) => rule.valueOf(one, column, states[index - 1] ?? null) ?? undefined);
  const steps = values.map((value, index) => (value ?? NaN) - (values[index - 1] ?? NaN));
  const known = steps.slice(0, -1).filter((step) => !Number.isNaN(step));
  const isTotal = rule.name !== 'duration' && known.filter((step) => step > 0).length >= 0.9 * known.length;
  const readings = withoutWildStart((isTotal ? steps : values).map((value) => value ?? NaN));
  const changes = states.map((one, index): Change => {
    const counts = { added: countOnly(1), changed: countOnly(0), removed: countOnly(0), changedByColumn: {} };
    return { ...counts, at: one.startedAt, since: (states[index - 1] ?? one).startedAt, rowsBefore: 1, rowsAfter: 1 };
  });
  const byChange = new Map(changes.map((change, index) => [change, readings[index] ?? NaN]));
  const earlier = past.flatMap(({ outcome, accepted }, index): PastChange[] => {
    const change = changes[index];
    const raised = (outcome?.raised ?? [])
      .filter(
        (one) =>
          !one.isCarried &&
          (one.measure !== undefined || (one.rule === rule.name && one.column === column && !one.byChange)),
      )
      .map((one) => ({ ...one, measure: rule.name, column: one.column === null ? column : one.column }));
    return change && index > 0 ? [{ change, accepted, outcome: outcome && { ...outcome, raised } }] : [];
  });
  const typical = median(readings.slice(0, -1).filter(Number.isFinite).map(Math.abs)) || 1;
  const measure: Measure = {
    name: rule.name,
    column,
    rule: rule.name,
    read: (change) =>
      Number.isFinite(byChange.get(change)) ? { value: byChange.get(change) ?? 0, rows: 1 } : undefined,
    scale: { ...sizes(typical / 10, isTotal ? 0.03 : 0.01, 0.2), tail: 0.7 },
    way: 'both',
    isLevel: true,
    span: isTotal ? 'grows' : undefined,
    label: rule.name,
    unit: 'value',
    say: () => '',
  };
  const change = changes.at(-1);
  const surprise = change && assess(measure, change, experienceOf(change, earlier), limit);
  if (!surprise || surprise.earlier.length < LEAST_RUNS) return undefined;
  const base = isTotal ? (values.at(-2) ?? 0) : 0;
  const { expected, low, high } = surprise;
  return { ...surprise, expected: base + expected, low: base + low, high: base + high };
}
