import { DAY_MS, type Calendar } from './calendar.js';
import { OUTLIER } from './fit.js';
import { modelOf, SMALL_COUNT, type Model, type Point } from './model.js';
import { grouped, median, quantile, studentOf } from './statistics.js';

/** With no news, the level is taken to wander by one run's noise in this many days. */
const WANDER_DAYS = 30;

export interface Forecast {
  expected: number;
  /** The standard deviations of a run's own noise and of the expectation, on the model's scale. */
  noise: number;
  doubt: number;
  /** The value that lies `distance` from the expected one on that scale, or from another that the history allows. */
  reach(distance: number): number;
}

export interface Forecaster {
  /** Lower for a series that is easier to foresee. */
  cost: number;
  /** The series is 0 at some times of every week. */
  rests: boolean;
  /** Undefined at a time of the week that the history says nothing of. */
  at(at: number): Forecast | undefined;
  /** The standard deviations that are as rare as `z` would be with an endless history. */
  widen(z: number): number;
}

export function forecasterOf(points: readonly Point[], calendar: Calendar, isWhole: boolean): Forecaster {
  const rest = restingSlots(points, calendar, isWhole);
  const isResting = (at: number): boolean => rest.has(calendar.slotOf(at));
  const active = points.filter(({ at }) => !isResting(at));
  const model = modelOf(active, calendar, isWhole);
  const stray = rest.size > 0 ? 0.02 * median(active.map(({ value }) => Math.abs(value))) : 0;
  const resting: Forecast = { expected: 0, noise: 1, doubt: 0, reach: (distance) => (stray * distance) / 3 };
  const sporadic = sporadicReach(active, isWhole);
  const history = grouped(model.fit.errors, (_, index) => calendar.slotOf(active[index]!.at));
  return {
    cost: model.cost,
    rests: rest.size > 0,
    widen: (z) => studentOf(z, Math.max(model.fit.freedom, 4)),
    at(at) {
      if (isResting(at)) return resting;
      const forecast = forecastOf(model, active, calendar, at, history[calendar.slotOf(at)] ?? []);
      if (!forecast || sporadic === 0) return forecast;
      const reach = (distance: number): number =>
        distance > 0 ? Math.max(forecast.reach(distance), sporadic) : forecast.reach(distance);
      return { ...forecast, reach };
    },
  };
}

function forecastOf(
  { fit, scale, season, clock }: Model,
  points: readonly Point[],
  calendar: Calendar,
  at: number,
  slotErrors: readonly number[],
): Forecast | undefined {
  const aheadMs = Math.max(at - points.at(-1)!.at, 0);
  const line = fit.lineAt(clock(aheadMs / DAY_MS), season(calendar.slotOf(at)));
  if (line === undefined) return undefined;
  const { noise, pull, errors } = fit;
  const missed = Math.max(aheadMs / calendar.cadenceMs - 1, 0);
  const walk = pull * missed * (1 + missed / points.length);
  const wander = (missed * calendar.cadenceMs) / DAY_MS / WANDER_DAYS;
  const centre = line.y + fit.level;
  // The last two runs, or this slot in most weeks, may agree on something that the model took for outliers.
  const others = [agreed(errors.slice(-2), OUTLIER * noise), agreed(slotErrors.slice(-2), 2 * noise)];
  // Nor is a level that only a few runs have had sure to last.
  if (pull === 0 && errors.slice(-7).some((error) => Math.abs(error) > OUTLIER * noise)) others.push(-fit.level);
  const [under, over] = [Math.min(0, ...others), Math.max(0, ...others)];
  return {
    expected: scale.from(centre),
    noise,
    doubt: noise * Math.sqrt(line.doubt + walk + wander),
    reach: (distance) => scale.from(centre + distance + (distance < 0 ? under : over)),
  };
}

/** The lesser of two errors that are past `limit` on one side, or else 0. */
function agreed([one = 0, other = 0]: readonly number[], limit: number): number {
  const lesser = Math.min(Math.abs(one), Math.abs(other));
  return one * other > 0 && lesser > limit ? Math.sign(one) * lesser : 0;
}

/** The slots in which the series is 0 as a rule, such as weekends. None where its zeros fall by chance. */
function restingSlots(points: readonly Point[], calendar: Calendar, isWhole: boolean): Set<number> {
  const sizes = points.map(({ value }) => Math.abs(value)).filter((size) => size > 0);
  const zeros = points.length - sizes.length;
  if (zeros === 0 || sizes.length < 6 || (isWhole && median(sizes) < SMALL_COUNT)) return new Set();
  const slots = new Set<number>();
  let explained = 0;
  grouped(points, ({ at }) => calendar.slotOf(at)).forEach((members, slot) => {
    const count = members.filter(({ value }) => value === 0).length;
    if (count <= members.length / 2) return;
    slots.add(slot);
    explained += count;
  });
  return explained >= Math.max((isWhole ? 0.7 : 0.8) * zeros, isWhole ? 2 : 4) ? slots : new Set();
}

/** How high a series may go that is often 0 and now and then is not. Its other values are not outliers. */
function sporadicReach(points: readonly Point[], isWhole: boolean): number {
  const positive = points.map(({ value }) => value).filter((value) => value > 0);
  const zeros = points.filter(({ value }) => value === 0).length;
  if (zeros < 0.4 * points.length || positive.length === 0) return 0;
  const size = quantile(positive, 0.7);
  return positive.length > 2 || size <= (isWhole ? 3 : 0.01) ? 3.5 * size : 0;
}
