import { grouped, median, spreadOf } from './statistics.js';

/** An error of more standard deviations than this is an outlier, and teaches nothing. */
export const OUTLIER = 3.8;
/** So many outliers in a row, on one side, are a new level. */
const NEW_LEVEL_RUNS = 3;
const PULLS = [0.2, 0.5, 1];

/** Points, oldest first, on a scale where their noise is even. */
export interface Sample {
  xs: readonly number[];
  ys: readonly number[];
  /** Points of one group share an offset. */
  groups: readonly number[];
  /** A first guess, which outliers do not move. */
  slope: number;
  /** Noise under this is rounding. */
  leastNoise: number;
}

/** A line with an offset for each group, and a level that follows the latest points. */
export interface Fit {
  slope: number;
  /** Each point less what was expected of it. */
  errors: number[];
  /** The standard deviation of the errors that are not outliers. */
  noise: number;
  freedom: number;
  parameters: number;
  /** The share of each error that the level takes up: 0 for noise around a line, 1 for a random walk. */
  pull: number;
  /** How far the latest points lie from the line. */
  level: number;
  /** `doubt` is the variance of the line there, in units of the noise's. Undefined for a group with no points. */
  lineAt(x: number, group: number): { y: number; doubt: number } | undefined;
}

export function fitOf(sample: Sample): Fit {
  const { xs, ys, groups, leastNoise } = sample;
  const count = ys.length;
  const flat = ys.map((y, index) => y - sample.slope * xs[index]!);
  const members = grouped(flat, (_, index) => groups[index]!);
  const offsets = members.map(median);
  const parameters = Object.keys(members).length + 1;
  const shrinkage = Math.sqrt(count / Math.max(count - parameters, 1));
  const rough = flat.map((y, index) => y - offsets[groups[index]!]!);
  const limit = OUTLIER * Math.max(spreadOf(rough) * shrinkage * (1 + 4 / count), leastNoise);
  const { slope, lineAt, residuals } = leastSquares(sample, offsets, (index) => Math.abs(rough[index]!) <= limit);

  let best = { ...follow(residuals, 0, limit), pull: 0 };
  // Following the level must earn its place, or chance would pick it for a short series.
  let bar = best.miss * (1 - 1.5 / count);
  for (const pull of PULLS) {
    const followed = follow(residuals, pull, limit);
    if (followed.miss < bar) [best, bar] = [{ ...followed, pull }, followed.miss];
  }
  const { errors, pull, level } = best;
  const cut = pull === 0 ? limit : OUTLIER * Math.max(spreadOf(errors) * shrinkage * (1 + 4 / count), leastNoise);
  let [kept, squares] = [0, 0];
  for (const error of errors) {
    if (Math.abs(error) > cut) continue;
    kept++;
    squares += error * error;
  }
  const freedom = Math.max(kept - parameters, 1);
  const noise = Math.max(Math.sqrt(squares / freedom), leastNoise);
  return { slope, errors, noise, freedom, parameters, pull, level, lineAt };
}

function leastSquares(
  { xs, ys, groups, slope: guess }: Sample,
  offsets: readonly number[],
  isKept: (index: number) => boolean,
): Pick<Fit, 'slope' | 'lineAt'> & { residuals: number[] } {
  const centres = offsets.map(() => ({ count: 0, x: 0, y: 0 }));
  let [xx, xy] = [0, 0];
  for (let index = 0; index < xs.length; index++) {
    if (!isKept(index)) continue;
    const centre = centres[groups[index]!]!;
    const dx = xs[index]! - centre.x;
    centre.count++;
    centre.x += dx / centre.count;
    centre.y += (ys[index]! - centre.y) / centre.count;
    xx += dx * (xs[index]! - centre.x);
    xy += dx * (ys[index]! - centre.y);
  }
  const slope = xx > 0 ? xy / xx : guess;
  const lineAt: Fit['lineAt'] = (x, group) => {
    const centre = centres[group];
    if (!centre?.count) return undefined;
    return { y: centre.y + slope * (x - centre.x), doubt: 1 / centre.count + (xx > 0 ? (x - centre.x) ** 2 / xx : 0) };
  };
  const residuals = ys.map((y, index) => {
    const group = groups[index]!;
    return y - (lineAt(xs[index]!, group)?.y ?? offsets[group]! + guess * xs[index]!);
  });
  return { slope, lineAt, residuals };
}

/** Exponential smoothing that steps over outliers. `miss` is the sum of the errors' sizes. */
function follow(
  residuals: readonly number[],
  pull: number,
  limit: number,
): { errors: number[]; level: number; miss: number } {
  let [level, streak, miss] = [pull * residuals[0]!, 0, 0];
  const errors = residuals.map((residual) => {
    const error = residual - level;
    miss += Math.min(Math.abs(error), limit);
    if (Math.abs(error) <= limit) {
      level += pull * error;
      streak = 0;
    } else {
      streak = streak * error > 0 ? streak + Math.sign(error) : Math.sign(error);
      if (Math.abs(streak) >= NEW_LEVEL_RUNS) level = residual;
    }
    return error;
  });
  return { errors, level, miss };
}
