import { timeAxisOf } from './time-axis.js';

const HOUR = 3_600_000;

test.each([
  ['hourly for four days', 96, HOUR, ['1 Jan', '2 Jan', '3 Jan', '4 Jan']],
  ['twice a day', 3, 12 * HOUR, ['1 Jan, 00:00', '1 Jan, 12:00', '2 Jan, 00:00']],
  ['yearly', 2, 365 * 24 * HOUR, ['1 Jan 2026', '1 Jan 2027']],
  ['twice a second', 4, 500, ['1 Jan, 00:00:00', '1 Jan, 00:00:01']],
])('runs %s have each label once', (_, count, step, labels) => {
  const { ticks, labelOf } = timeAxisOf(Array.from({ length: count }, (_run, at) => +new Date(2026, 0) + at * step));
  expect(ticks.map(labelOf)).toEqual(labels);
});
