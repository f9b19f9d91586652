import { DAY_MS, type Calendar } from './calendar.js';
import { fitOf, OUTLIER, type Fit } from './fit.js';
import { grouped, median, quantile, sum } from './statistics.js';

export interface Point {
  /** Milliseconds since the epoch. */
  at: number;
  value: number;
}

/** A scale on which a series' noise may be even. */
export interface Scale {
  to(value: number): number;
  from(scaled: number): number;
  /** The derivative of `to`. */
  stretch(value: number): number;
}

/** The group of each slot of the week. */
type Season = (slot: number) => number;

interface Shape {
  scale: Scale;
  season: Season;
  /** Turns days into the line's x. */
  clock: (days: number) => number;
}

export interface Model extends Shape {
  fit: Fit;
  /** The negative log-likelihood of a point, with a charge for the parameters. */
  cost: number;
}

const PLAIN: Scale = { to: (value) => value, from: (scaled) => scaled, stretch: () => 1 };
/** Under this, a count is too coarse for a logarithm, and may be 0 by chance. */
export const SMALL_COUNT = 15;

/** The trend, season and kind of noise that explain the points best. Days count from the last point. */
export function modelOf(points: readonly Point[], calendar: Calendar, isWhole: boolean): Model {
  const values = points.map(({ value }) => value);
  const days = points.map(({ at }) => (at - points.at(-1)!.at) / DAY_MS);
  const slots = points.map(({ at }) => calendar.slotOf(at));
  const typical = median(values.map(Math.abs)) || Math.max(...values.map(Math.abs)) || 1;
  const grain = grainOf(values, typical, isWhole);
  const bySlot = grouped([...slots.keys()], (index) => slots[index]!);

  const scaled = (scale: Scale, clock: Shape['clock']): { xs: number[]; ys: number[]; slope: number } => {
    const [xs, ys] = [days.map(clock), values.map((value) => scale.to(value))];
    const slopes: number[] = [];
    bySlot.forEach((indexes) => {
      const lag = Math.ceil(indexes.length / 3);
      for (let place = lag; place < indexes.length; place++) {
        const [from, to] = [indexes[place - lag]!, indexes[place]!];
        if (days[to]! - days[from]! > 1) slopes.push((ys[to]! - ys[from]!) / (xs[to]! - xs[from]!));
      }
    });
    return { xs, ys, slope: median(slopes) || 0 };
  };
  const tried = (shape: Shape, sample = scaled(shape.scale, shape.clock)): Model => {
    const { scale, season } = shape;
    const leastNoise = scale.stretch(typical) * grain;
    const fit = fitOf({ ...sample, groups: slots.map(season), leastNoise });
    return { ...shape, fit, cost: costOf(fit, scale, values, sample.ys) };
  };

  const [first, ...others] = scalesFor(values, typical, isWhole);
  const clock = (day: number): number => day;
  const sample = scaled(first!, clock);
  const flat = sample.ys.map((y, index) => y - sample.slope * days[index]!);
  const seasons = seasonsFor(flat, slots, calendar.parts);
  const seasonal = cheapest(seasons.map((season) => tried({ scale: first!, season, clock }, sample)));
  const rivals = others.map((scale) => tried({ scale, season: seasonal.season, clock }));
  const bent = first!.from === Math.exp ? linearClock(seasonal.fit.slope, days[0]! / 2) : undefined;
  if (bent) rivals.push(tried({ scale: first!, season: seasonal.season, clock: bent }));
  const rival = cheapest([seasonal, ...rivals]);
  return rival.cost < seasonal.cost - 1.5 / points.length ? rival : seasonal;
}

/** The least noise that a series can have. One that is 0 by chance counts rare events, and varies as such counts do. */
function grainOf(values: readonly number[], typical: number, isWhole: boolean): number {
  const positive = values.filter((value) => value > 0);
  const zeros = values.filter((value) => value === 0).length;
  if (zeros < Math.max(2, 0.05 * values.length) || positive.length < 2) return isWhole ? 0.3 : typical * 1e-6;
  return 0.8 * Math.sqrt(typical * (isWhole ? 1 : quantile(positive, 0.2)));
}

const cheapest = (models: Model[]): Model => models.reduce((best, model) => (model.cost < best.cost ? model : best));

function costOf(fit: Fit, scale: Scale, values: readonly number[], ys: readonly number[]): number {
  const { errors, noise, parameters, freedom } = fit;
  let cost = parameters * (0.7 + 2 / freedom);
  errors.forEach((error, index) => {
    const isOutlier = Math.abs(error) > OUTLIER * noise;
    const value = isOutlier ? scale.from(ys[index]! - error) : values[index]!;
    cost += Math.log(noise / scale.stretch(value)) + (isOutlier ? OUTLIER ** 2 / 2 : 0.5);
  });
  return cost / errors.length;
}

/** Noise in proportion to the value, to its square root as a count's is, or to nothing. The likeliest comes first. */
function scalesFor(values: readonly number[], typical: number, isWhole: boolean): Scale[] {
  const shareOf = (test: (value: number) => boolean): number => values.filter(test).length / values.length;
  if (shareOf((value) => value < 0) > 0.1) return [PLAIN];
  const shift = isWhole ? 3 / 8 : typical * (3 / 8);
  const root: Scale = {
    to: (value) => Math.sqrt(Math.max(value, 0) + shift),
    from: (scaled) => Math.max(scaled, 0) ** 2 - shift,
    stretch: (value) => 0.5 / Math.sqrt(Math.max(value, 0) + shift),
  };
  if (shareOf((value) => value < (isWhole ? SMALL_COUNT : typical / 1e6)) > 0.15) return [root];
  const least = isWhole ? 0.5 : typical / 1e6;
  const logarithm: Scale = {
    to: (value) => Math.log(Math.max(value, least)),
    from: Math.exp,
    stretch: (value) => 1 / Math.max(value, least),
  };
  return [logarithm, root, PLAIN];
}

/** The clock by which linear growth, at `rate` on the day `middle`, has a straight logarithm. */
function linearClock(rate: number, middle: number): Shape['clock'] | undefined {
  if (!(rate * -middle > 0.05)) return undefined;
  // The mean slope of the logarithm overstates its slope in the middle.
  const pace = Math.tanh(rate * -middle * 1.1) / -middle;
  return (day) => Math.log1p(Math.max(pace * (day - middle), -0.999)) / pace;
}

/** No season, a weekend, or each weekday; and each of those for every part of the day. */
function seasonsFor(flat: readonly number[], slots: readonly number[], parts: number): Season[] {
  const dayOf = (slot: number): number => Math.floor(slot / parts);
  const levels = grouped(flat, (_, index) => dayOf(slots[index]!)).map((ys) =>
    parts > 1 ? sum(ys) / ys.length : median(ys),
  );
  const usual = median(Object.values(levels));
  // A run may load the day before, in any time zone, so the weekend is whichever two days stand out.
  const oddness = Array.from({ length: 7 }, (_, day) =>
    Math.abs((levels[day] ?? usual) + (levels[(day + 1) % 7] ?? usual) - 2 * usual),
  );
  const start = oddness.indexOf(Math.max(...oddness));
  const weekend: Season = (slot) => Number((dayOf(slot) - start + 7) % 7 < 2);
  const ofDays: Season[] = [() => 0, weekend, dayOf];
  const ofParts = ofDays.map((season) => (slot: number) => season(slot) * parts + (slot % parts));
  return [...ofDays, ...(parts > 1 ? ofParts : [])].filter(
    (season, index) => index === 0 || new Set(slots.map(season)).size <= 0.6 * slots.length,
  );
}
