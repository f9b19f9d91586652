import { seasonsOf, type Season } from './calendar.js';
import type { Scale } from './measure.js';
import { median, ofSorted, quantile, sum } from './statistics.js';

export interface Point {
  atMs: number;
  x: number;
}

export interface Forecast<Given extends Point> {
  expected: number;
  /** How far the same way of forecasting was out on the earlier points, at worst but for a few. */
  spread: number;
  /** The points that are most like the one to come. */
  peers: Given[];
}

/** A richer way of forecasting must cut the error to this share, or it may only have been lucky. */
const WORTHWHILE = 0.85;
const RECENT = 3;
const LEAST_FOR_RECENT = 8;

/**
 * What a series will be at `atMs`. It tries the median of all points and of each season's, with and without the level
 * of the last few, and keeps the one that would have forecast the series best.
 */
export function forecast<Given extends Point>(
  points: readonly Given[],
  atMs: number,
  gapMs: number,
  { tail, isSpiky }: Pick<Scale, 'tail' | 'isSpiky'>,
): Forecast<Given> {
  let best = { cost: Infinity, expected: NaN, errors: [0], season: ALWAYS };
  for (const season of [ALWAYS, ...seasonsOf(gapMs)]) {
    const fitted = fit(points, season, atMs);
    if (!fitted) continue;
    for (const { expected, errors } of points.length < LEAST_FOR_RECENT ? [fitted] : [fitted, atRecentLevel(fitted)]) {
      const cost = sum(errors.map(Math.abs));
      if (cost < best.cost * WORTHWHILE) best = { cost, expected, errors, season };
    }
  }
  const { expected, errors, season } = best;
  const isPeer = points.map((point) => season(point.atMs) === season(atMs));
  const sizes = errors.map(Math.abs);
  // Some seasons are less steady than others.
  const own = quantile(
    sizes.filter((_, index) => isPeer[index]),
    0.75,
  );
  // One storm does not make everything usual up to several times its size.
  const most = Math.max(isSpiky && sizes.length >= 14 ? 0 : 4 * quantile(sizes, 0.75), 0.45 * Math.max(...sizes));
  return {
    expected,
    spread: Math.max(Math.min(quantile(sizes, tail), most), own),
    peers: points.filter((_, index) => isPeer[index]),
  };
}

const ALWAYS: Season = () => 0;

interface Fit {
  expected: number;
  errors: number[];
}

/** Each point is forecast by the median of the others in its season. Undefined while `atMs` has too few in its own. */
function fit(points: readonly Point[], season: Season, atMs: number): Fit | undefined {
  const groups = new Map<number, number[]>();
  for (const point of points) {
    const group = groups.get(season(point.atMs)) ?? [];
    groups.set(season(point.atMs), group);
    group.push(point.x);
  }
  for (const group of groups.values()) group.sort((a, b) => a - b);
  const own = groups.get(season(atMs)) ?? [];
  if (own.length < (season === ALWAYS ? 1 : 2)) return undefined;
  const overall = median(points.map(({ x }) => x));
  const errors = points.map(
    ({ atMs: timeMs, x }) => x - (medianWithout(groups.get(season(timeMs)) ?? [], x) ?? overall),
  );
  return { expected: ofSorted(own, 0.5), errors };
}

function medianWithout(sorted: readonly number[], x: number): number | undefined {
  if (sorted.length < 2) return undefined;
  const other = (index: number): number => ((sorted[index] ?? x) < x ? sorted[index] : sorted[index + 1]) ?? x;
  const middle = (sorted.length - 2) / 2;
  return (other(Math.floor(middle)) + other(Math.ceil(middle))) / 2;
}

function atRecentLevel({ expected, errors }: Fit): Fit {
  const levelBefore = (index: number): number =>
    median(index < RECENT ? errors.slice(index + 1, index + 1 + RECENT) : errors.slice(index - RECENT, index));
  return {
    expected: expected + levelBefore(errors.length),
    errors: errors.map((error, index) => error - levelBefore(index)),
  };
}
