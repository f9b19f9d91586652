const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

/** No pipeline has stopped sooner than this after it was due. */
export const GRACE_MS = HOUR_MS;
/** Enough to hold a month's end. */
const HABIT_MS = 35 * DAY_MS;
export const LEAST_RUNS_KEPT = 30;
const [SUNDAY, SATURDAY] = [0, 6];

export interface Rhythm {
  usualGapMs: number;
  /** With no run by then, the pipeline has stopped. */
  overdueMs: number;
}

/**
 * What the starts of a pipeline's runs, oldest first, say of its next. It may pause half as long again as it has lately.
 * A Saturday or Sunday does not count unless it has run on one. Undefined for a pipeline with no habit.
 */
export function rhythmOf(all: readonly number[]): Rhythm | undefined {
  const last = all.at(-1) ?? 0;
  const starts = all.filter((startMs, index) => startMs >= last - HABIT_MS || index >= all.length - LEAST_RUNS_KEPT);
  const spanMs = last - (starts[0] ?? 0);
  const days = new Set(starts.map(dayOf));
  // Fewer runs on fewer days are a pipeline being set up.
  if (days.size < 3 && (starts.length < 10 || spanMs < 6 * HOUR_MS)) return undefined;

  const worked = new Set([...days].map(weekdayOf));
  const rests = (day: number): boolean => [SATURDAY, SUNDAY].includes(weekdayOf(day)) && !worked.has(weekdayOf(day));
  const gaps = starts.slice(1).map((startMs, index) => ({ from: starts[index] ?? 0, to: startMs }));
  const pauses = gaps.map(({ from, to }) => {
    let pauseMs = to - from;
    for (let day = dayOf(from) + 1; day < dayOf(to); day++) if (rests(day)) pauseMs -= DAY_MS;
    return pauseMs;
  });
  const [longest = 0, second = longest] = pauses.toSorted((a, b) => b - a);
  // In three weeks a habit shows twice, so a pause that stands alone was an outage.
  const habitualMs = spanMs >= 21 * DAY_MS && pauses.length >= 10 ? second : longest;
  // Until a whole day has been seen, the pipeline may be about to take its first night off.
  let overdueMs = last + Math.max(1.5 * habitualMs, spanMs < DAY_MS ? DAY_MS : 0) + GRACE_MS;
  for (let day = dayOf(last) + 1; day <= dayOf(overdueMs); day++) if (rests(day)) overdueMs += DAY_MS;
  // Its weekend need not be that of UTC. Until one has been seen, the pipeline has until Tuesday.
  const firstSaturday = dayOf(starts[0] ?? 0) + SATURDAY - weekdayOf(dayOf(starts[0] ?? 0));
  const [weekendMs, tuesdayMs] = [(firstSaturday - 0.5) * DAY_MS, (firstSaturday + 3) * DAY_MS];
  if (overdueMs > weekendMs && last < (firstSaturday + 1) * DAY_MS) overdueMs = Math.max(overdueMs, tuesdayMs);

  const lengths = gaps.map(({ from, to }) => to - from).toSorted((a, b) => a - b);
  return { usualGapMs: lengths[Math.floor(lengths.length / 2)] ?? 0, overdueMs };
}

/** Whether runs before these could tell more of its habit. */
export const isShortOfHabit = (starts: readonly number[]): boolean =>
  (starts.at(-1) ?? 0) - (starts[0] ?? 0) < 21 * DAY_MS;

const dayOf = (timeMs: number): number => Math.floor(timeMs / DAY_MS);
// Day 0 was a Thursday.
const weekdayOf = (day: number): number => (((day + 4) % 7) + 7) % 7;
