import { formatNumber } from '#model';
import { moved, share, wasSettled, type ColumnView } from './column-view.js';
import { means, shares, sizes, type Measure } from './measure.js';
import { clamp, median } from './statistics.js';

/** The size, sign and range of numbers. Ids jump now and then, so only a large move of theirs counts. */
export function numberMeasures({ name, earlier, rows, measure, shareOf }: ColumnView, isId: boolean): Measure[] {
  const numbers = earlier.flatMap((one) => one.numbers ?? []);
  const logSd = median(numbers.map((one) => one.logSd)) || 0;
  const typical = Math.exp(median(numbers.map(({ logMean }) => logMean))) || 1;
  return [
    measure(
      ({ numbers: one }) =>
        !!one?.sized && {
          value: one.logMean,
          sampled: one.sized,
          sd: Math.max(logSd, one.logSd / 2),
          shown: one.median,
        },
      {
        name: 'size',
        rule: 'columnMean',
        // A column whose values lie close together, such as a latitude, has moved far when it moves a little.
        scale: isId
          ? means(0.3, 0.5)
          : logSd > 0
            ? means(clamp(logSd / 2, 0.01, 0.035), clamp(3 * logSd, 0.02, 0.17))
            : means(0.1, 0.5),
        way: 'both',
        isGrave: (surprise) => moved(surprise) > 0.35 && !isId,
        isGross: (surprise) => moved(surprise) > Math.log(30) && !isId,
        label: 'median',
        unit: 'value',
        say: ({ reading, expected }) =>
          `${name} in ${rows} is ${timesItsSize(Math.exp(reading.value - expected))}, with a median of ${formatNumber(reading.shown ?? 0)}`,
      },
    ),
    shareOf(
      {
        name: 'negatives',
        rule: 'columnMean',
        scale: shares(0.03, 0.14),
        way: 'both',
        isGrave: (surprise) => wasSettled(surprise) && surprise.reading.value > 0.9,
      },
      'is negative',
      ({ numbers: one }) => one && share(one.negatives, one.count),
    ),
    shareOf(
      { name: 'wholes', rule: 'distributionShift', scale: shares(0.06, 0.2), way: 'both' },
      'is a whole number',
      ({ numbers: one }) => one && share(one.wholes - (one.count - one.sized), one.sized),
    ),
    ...(['min', 'max'] as const).map((edge) =>
      measure(({ numbers: one }) => one && { value: one[edge], sampled: one.count }, {
        name: edge,
        rule: 'columnMean',
        scale: { ...sizes(typical, 0.6, 1), tail: 0.99 },
        way: edge === 'max' ? 'up' : 'down',
        isExtreme: true,
        span: 'long',
        label: edge === 'max' ? 'greatest value' : 'least value',
        unit: 'value',
        say: ({ reading }) =>
          `${name} goes ${edge === 'max' ? 'up' : 'down'} to ${formatNumber(reading.value)} in ${rows}`,
      }),
    ),
  ];
}

function timesItsSize(ratio: number): string {
  const times = (factor: number): string => formatNumber(Number(factor.toPrecision(2)));
  if (ratio > 1.5) return `about ${times(ratio)} times its usual size`;
  return ratio < 0.4
    ? `about 1/${times(1 / ratio)} of its usual size`
    : `${times(100 * Math.abs(ratio - 1))}% ${ratio < 1 ? 'smaller' : 'larger'} than usual`;
}
