export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** Puts times that may behave alike under one number. All are in UTC, so a weekend may be any two days. */
export type Season = (timeMs: number) => number;

const hour: Season = (timeMs) => Math.floor(timeMs / HOUR_MS) % 24;
/** From 0 for a Thursday. */
const weekday: Season = (timeMs) => Math.floor(timeMs / DAY_MS) % 7;
const weekendFrom =
  (first: number): Season =>
  (timeMs) =>
    Number([first, first + 1].includes(weekday(timeMs)));
/** A run loads that day's rows, or the day before's. */
const WEEKENDS = [weekendFrom(2), weekendFrom(3)];

/** The seasons that runs so far apart can show, the simplest first. */
export function seasonsOf(gapMs: number): Season[] {
  if (gapMs > 2 * DAY_MS) return [];
  if (gapMs > 18 * HOUR_MS) return [...WEEKENDS, weekday];
  return [hour, ...[...WEEKENDS, weekday].map((day) => (timeMs: number) => day(timeMs) * 24 + hour(timeMs))];
}

/** The moments that `atMs` may be expected to resemble: a day, a week and a month before, also by the month's end. */
export function counterpartsOf(atMs: number): number[] {
  const monthBefore = (shiftMs: number): number => {
    const date = new Date(atMs + shiftMs);
    return date.setUTCMonth(date.getUTCMonth() - 1) - shiftMs;
  };
  const isNearMonthEnd = new Date(atMs).getUTCDate() > 26;
  return [atMs - DAY_MS, atMs - 7 * DAY_MS, monthBefore(isNearMonthEnd ? 6 * DAY_MS : 0)];
}

/** Whether no earlier run has shown what this hour, or this day of a weekend, is like. */
export function isUntried(atMs: number, earlierMs: readonly number[], gapMs: number): boolean {
  if (gapMs < HOUR_MS / 2 || gapMs > 2 * DAY_MS) return false;
  const isNew = (season: Season): boolean => earlierMs.every((timeMs) => season(timeMs) !== season(atMs));
  const isWeekend = WEEKENDS.some((weekend) => weekend(atMs) === 1);
  if (gapMs > 18 * HOUR_MS) return isWeekend && isNew(weekday);
  return isNew(hour) || (isWeekend && isNew((timeMs) => weekday(timeMs) * 24 + hour(timeMs)));
}
