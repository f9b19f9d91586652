import { createHash } from 'node:crypto';
import { expectedBands } from './bands.js';

const HOUR_MS = 3_600_000;
const wobble = (step: number) => 1 + (createHash('sha256').update(String(step)).digest()[0]! - 128) / 6400;
const daily = (day: number) => Math.round((day % 7 > 4 ? 600 : 1000) * wobble(day));
const hourly = (hour: number) => Math.round((hour % 24 < 7 ? 200 : 1000) * wobble(hour));
const total = (day: number): number => (day < 0 ? 50_000 : total(day - 1) + daily(day));

test.each([
  ['daily runs', daily, 24 * HOUR_MS, 26, [1000, 300]],
  ['runs that a script replays', daily, 2000, 26, [1000, 300]],
  ['hourly runs', hourly, HOUR_MS, 24 * 15 + 3, [1000, 50]],
  ['a table that is appended to', total, 24 * HOUR_MS, 28, [total(27), total(28) + 1000]],
])('the band of %s holds the next value, and no fault', (_, valueAt, stepMs, count, faults) => {
  const points = Array.from({ length: count }, (__, step) => ({ at: step * stepMs, value: valueAt(step) }));
  const { low, high } = expectedBands(points, count * stepMs)!.usual;
  expect([valueAt(count), ...faults].map((value) => low <= value && value <= high)).toEqual([true, false, false]);
  expect(expectedBands(points.slice(0, 11), 11 * stepMs)).toBeNull();
});
