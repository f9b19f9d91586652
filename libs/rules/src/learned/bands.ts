import type { Band } from '#model';
import { calendarOf, DAY_MS, type Calendar } from './calendar.js';
import { forecasterOf, type Forecast, type Forecaster } from './forecast.js';
import type { Point } from './model.js';
import { median, sum } from './statistics.js';

export type { Point };

export interface Bands {
  /** A healthy run seldom leaves it. */
  usual: Band;
  /** A run outside it is beyond doubt. */
  wide: Band;
}

const LEAST_POINTS = 12;
/** Two of each weekday, less a run's jitter. Runs that come several to the hour have two in each slot after a week. */
const LEAST_DAYS = 13.6;
const DENSE = { points: 500, days: 7.2 };
const REPLAY_STEP_MS = 30_000;
const WINDOW = { days: 84, points: 40 };
/** In standard deviations. More runs a day are more chances of a false alarm. */
const USUAL_Z = { daily: 3.1, oftener: 3.6 };
/** An odd batch stays in a running total, so its false alarm would last several runs. */
const BATCH_Z = 0.5;
/** The least reach of a band: as a share of the value, as a share of a batch, and around a series of zeros. */
const HAIR = { level: 0.02, batch: 0.1, zero: 0.001 };

/** The band that is `times` as wide as the usual one. */
type Outlook = (times: number) => Band;

interface Series {
  points: readonly Point[];
  calendar: Calendar;
  /** It counts something, as opposed to a rate that has stayed at 0 or at 1. */
  isWhole: boolean;
  z: number;
}

/** What a series, oldest first, expects at a later time. Null while it is too short to tell. */
export function expectedBands(history: readonly Point[], at: number): Bands | null {
  const known = history.filter(({ value }) => Number.isFinite(value));
  if (known.length < LEAST_POINTS) return null;
  if (isReplay(known)) {
    return expectedBands(
      known.map(({ value }, day) => ({ at: day * DAY_MS, value })),
      known.length * DAY_MS,
    );
  }
  if (at - known[0]!.at < (known.length < DENSE.points ? LEAST_DAYS : DENSE.days) * DAY_MS) return null;
  const since = known.at(-1)!.at - WINDOW.days * DAY_MS;
  const recent = known.filter((point, index) => point.at > since || index >= known.length - WINDOW.points);
  // A series that is never positive, such as refunds, is modelled as its mirror image.
  const sign = recent.some(({ value }) => value > 0) || recent.every(({ value }) => value === 0) ? 1 : -1;
  const points = sign > 0 ? recent : recent.map((point) => ({ at: point.at, value: -point.value }));
  const calendar = calendarOf(points.map((point) => point.at));
  const isWhole =
    points.every(({ value }) => Number.isInteger(value)) &&
    sum(points.map(({ value }) => Math.abs(value))) > 1 &&
    !points.every(({ value }) => value === 1);
  const z = calendar.parts > 1 ? USUAL_Z.oftener : USUAL_Z.daily;
  const outlook = outlookOf({ points, calendar, isWhole, z }, at);
  if (outlook === undefined) return null;

  const floor = points.some(({ value }) => value < 0) ? -Infinity : 0;
  const bandOf = (times: number): Band => {
    const band = outlook(times);
    const [expected, low, high] = [band.expected, band.low, band.high].map(
      (edge) => sign * Math.max(edge, floor) + 0,
    ) as [number, number, number];
    return { expected, low: Math.min(low, high), high: Math.max(low, high) };
  };
  const bands = { usual: bandOf(1), wide: bandOf(2) };
  return Object.values(bands.wide).every(Number.isFinite) ? bands : null;
}

/** Runs that come seconds apart are a script loading day after day, and their times say nothing. */
function isReplay(points: readonly Point[]): boolean {
  return median(points.slice(1).map(({ at }, index) => at - points[index]!.at)) < REPLAY_STEP_MS;
}

/** A series that hardly ever falls is judged by what each run adds, unless its values are plainly easier to foresee. */
function outlookOf(series: Series, at: number): Outlook | undefined {
  const { points, calendar, isWhole } = series;
  const fell = ({ value }: Point, index: number): boolean => value < (points[index - 1]?.value ?? value);
  const batches = batchesOf(series);
  const added = batches && forecasterOf(batches, calendar, isWhole);
  const isTotal = added && (added.rests || (points.length > 100 && !points.some(fell)));
  const levels = isTotal ? undefined : forecasterOf(points, calendar, isWhole);
  if (levels && (!added || levels.cost < added.cost - 0.15 - 10 / points.length)) return ofLevel(series, levels, at);
  return ofBatches(series, added!, at);
}

/** What each run added, for one step. Undefined unless the series is a running total. */
function batchesOf({ points, calendar }: Series): Point[] | undefined {
  const gains = points.slice(1).map(({ value }, index) => value - points[index]!.value);
  const [rises, falls] = [gains.filter((gain) => gain > 0).length, gains.filter((gain) => gain < 0).length];
  if (rises < 0.15 * gains.length || falls > 0.1 * rises) return undefined;
  const spans = gains.map((_, index) => calendar.stepsBetween(points[index]!.at, points[index + 1]!.at));
  const longest = Math.max(1.5 * median(spans.map(({ length }) => length)), 1);
  const batches = spans.flatMap((steps, index) => {
    if (steps.length === 0 || steps.length > longest) return [];
    return { at: steps.at(-1)!.at, value: gains[index]! / sum(steps.map(({ share }) => share)) };
  });
  return batches.length >= LEAST_POINTS - 3 ? batches : undefined;
}

function ofLevel({ points, isWhole, z }: Series, levels: Forecaster, at: number): Outlook | undefined {
  const forecast = levels.at(at);
  if (forecast === undefined) return undefined;
  const { expected, noise, doubt } = forecast;
  const first = points[0]!.value;
  const isConstant = points.every(({ value }) => value === first);
  const least = isConstant ? (first === 0 ? HAIR.zero : 0) : Number(isWhole);
  const hair = Math.max(HAIR.level * Math.abs(expected), least);
  const distance = levels.widen(z) * Math.hypot(noise, doubt);
  if (isConstant) return (times) => ({ expected: first, low: first - times * hair, high: first + times * hair });
  return (times) => ({
    expected,
    low: Math.min(forecast.reach(-times * distance), expected - times * hair),
    high: Math.max(forecast.reach(times * distance), expected + times * hair),
  });
}

/** The last value, and a batch for each step since. Their noise partly cancels, and their doubt adds up. */
function ofBatches(series: Series, added: Forecaster, at: number): Outlook | undefined {
  const { points, calendar, isWhole, z } = series;
  const last = points.at(-1)!;
  const due = calendar.stepsBetween(last.at, at);
  // A run between two steps may bring anything from nothing to the next batch.
  const steps = due.length > 0 ? due : calendar.stepsBetween(last.at, last.at + 8 * DAY_MS).slice(0, 1);
  const batches: (Forecast & { share: number })[] = [];
  for (const { at: time, share } of steps) {
    const forecast = added.at(time);
    if (forecast === undefined) return undefined;
    batches.push({ ...forecast, share });
  }
  const gain = sum(batches.map(({ expected, share }) => expected * share));
  const hair = Math.max((HAIR.batch * Math.abs(gain)) / Math.sqrt(batches.length || 1), Number(isWhole));
  const reachOf = (deviations: number): number => {
    const spans = (part: 'noise' | 'doubt'): number[] =>
      batches.map((batch) => (batch[part] && batch.reach(deviations * batch[part]) - batch.expected) * batch.share);
    return Math.hypot(...spans('noise'), sum(spans('doubt')));
  };
  const surplus = surplusOf(series, added);
  const expected = last.value + (due.length > 0 ? gain : 0);
  return (times) => {
    const [down, up] = [-1, 1].map((side) => times * Math.max(reachOf(side * added.widen(z + BATCH_Z)), hair));
    return {
      expected,
      low: expected - down! - Math.max(surplus, 0),
      high: last.value + gain + up! - Math.min(surplus, 0),
    };
  };
}

/** How far the last run's batch was off, if it was an outlier. The next run may undo it. */
function surplusOf({ points, calendar, z }: Series, added: Forecaster): number {
  const [before, last] = points.slice(-2) as [Point, Point];
  const [step, ...more] = calendar.stepsBetween(before.at, last.at);
  const forecast = step && more.length === 0 ? added.at(step.at) : undefined;
  if (!step || !forecast) return 0;
  const batch = (last.value - before.value) / step.share;
  const distance = 1.5 * added.widen(z) * forecast.noise;
  const isOutlier = batch < forecast.reach(-distance) || batch > forecast.reach(distance);
  return isOutlier ? (batch - forecast.expected) * step.share : 0;
}
