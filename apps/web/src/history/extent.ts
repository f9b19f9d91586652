type Range = readonly [low: number, high: number];

/**
 * The ends of a chart's axis, where a few wide ranges would flatten its line: those of a young table's first runs.
 * It holds every value and the typical range. Undefined where every range fits.
 */
export function extentOf(values: number[], ranges: Range[]): [number, number] | undefined {
  const typical = ranges.toSorted((a, b) => a[1] - a[0] - (b[1] - b[0]))[Math.floor((ranges.length - 1) / 2)];
  if (!typical) return undefined;
  const [least, most] = [Math.min(...values, typical[0]), Math.max(...values, typical[1])];
  const [lowest, highest] = [Math.min(least, ...ranges.flat()), Math.max(most, ...ranges.flat())];
  const span = most - least;
  if (span === 0 || highest - lowest <= 2 * span) return undefined;
  const step = 10 ** Math.floor(Math.log10(span));
  const [low, high] = [Math.max(lowest, least - span / 4), Math.min(highest, most + span / 4)];
  return [Math.floor(low / step) * step, Math.ceil(high / step) * step];
}
