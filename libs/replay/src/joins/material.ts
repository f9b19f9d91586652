import type { Matches } from './count-matches.js';
import type { News } from './news.js';

/** A join that has always missed or repeated rows is news only for this share more of them. */
const LEAST_GROWTH = 0.02;
const LEAST_SHARE_OF_ARRIVALS = 0.01;
const DEVIATIONS = 3;

/** How far a count is above what the former rate would give for today's rows. */
export function excess(count: 'unmatched' | 'extra', now: Matches, before: Matches): number {
  return now[count] - (before[count] * now.rows) / before.rows;
}

/** Whether the lookup lost keys, and did not merely exchange some for others. */
export function lostMatters({ lost }: News, now: Matches, before: Matches): boolean {
  return lost.rows > LEAST_GROWTH * before.unmatched && excess('unmatched', now, before) >= lost.rows / 2;
}

/** Whether the rows that arrived miss far more often than rows did before. */
export function unknownMatters({ unknown, arrived }: News, now: Matches, before: Matches): boolean {
  const rate = before.unmatched / before.rows;
  const noise = Math.max(
    DEVIATIONS * Math.sqrt(arrived * rate * (1 - rate)),
    arrived * Math.max(Math.min(rate, 1 - rate) / 2, LEAST_SHARE_OF_ARRIVALS),
  );
  return unknown.rows - rate * arrived > noise && excess('unmatched', now, before) > noise / 2;
}

/** Whether a join that gave most rows one match adds far more rows than its arrivals explain. */
export function addedMatters({ added, arrived }: News, now: Matches, before: Matches): boolean {
  if (before.isToMany || before.unmatched === before.rows) return false;
  const usual = (before.extra * arrived) / before.rows;
  const noise = Math.max(DEVIATIONS * Math.sqrt(usual), usual / 2, LEAST_GROWTH * before.extra);
  return added.rows - usual > noise && excess('extra', now, before) > noise / 2;
}
