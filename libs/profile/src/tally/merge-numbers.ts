import type { DataType, NumbersTally } from '#model';
import { clamp, frameOf, QUANTILES } from '../numeric.js';

/** A fresh tally has this many points, and a merged one at most twice as many. */
export const POINTS = 100;

type Points = NumbersTally['points'];

/** The tally of all these numbers together, with every one of their points. */
export function mergeNumbers(parts: NumbersTally[], type: DataType): NumbersTally | null {
  if (parts.length === 0) return null;
  const total = (term: (part: NumbersTally) => number): number => parts.reduce((sum, part) => sum + term(part), 0);
  const count = total((part) => part.count);
  const [low, high] = [Math.min(...parts.map((part) => part.low)), Math.max(...parts.map((part) => part.high))];
  const { scale } = frameOf({ count, low, high });
  const sums = parts.flatMap((part) => part.unscaledSum ?? []);
  const unscaledSum =
    sums.length === parts.length ? String(sums.reduce((sum, one) => sum + BigInt(one), 0n)) : undefined;
  const scaledSum =
    unscaledSum === undefined
      ? total((part) => (Math.abs(part.sum) < Number.MAX_VALUE ? part.sum / scale : (part.mean / scale) * part.count))
      : Number(`${unscaledSum}e-${type.kind === 'decimal' ? type.scale : 0}`) / scale;
  const mean = clamp((scaledSum / count) * scale, low, high);
  const squares = total((part) => part.count * ((part.stddev / scale) ** 2 + (part.mean / scale - mean / scale) ** 2));
  return {
    count,
    low,
    high,
    sum: clamp(scaledSum * scale, -Number.MAX_VALUE, Number.MAX_VALUE),
    ...(unscaledSum !== undefined && { unscaledSum }),
    mean,
    stddev: clamp(Math.sqrt(squares / count) * scale, 0, Number.MAX_VALUE),
    points: parts.flatMap((part) => part.points).sort(([one], [other]) => one - other),
  };
}

/** Folds light points into the next. No weight is lost, so many small appends move a quantile as one large one does. */
export function thinned({ points, count }: NumbersTally): Points {
  const kept: Points = [];
  for (const [value, weight] of points) {
    const last = kept.at(-1);
    if (last && (last[0] === value || last[1] + weight <= count / POINTS))
      kept[kept.length - 1] = [value, last[1] + weight];
    else kept.push([value, weight]);
  }
  return kept;
}

/** At 5%, 10%, … 95%: the first point that has that many values at or below it, give or take `slack` of them. */
export function quantilesOf({ points, count }: NumbersTally, slack: number): number[] {
  let seen = 0;
  const reached = points.map(([value, weight]) => ({ value, rank: (seen += weight) + slack }));
  return QUANTILES.flatMap(
    (_, index) => (reached.find(({ rank }) => rank >= ((index + 1) * count) / 20) ?? reached.at(-1))?.value ?? [],
  );
}
