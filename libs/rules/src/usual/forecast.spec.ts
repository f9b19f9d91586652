import { DAY_MS, HOUR_MS } from './calendar.js';
import { forecast } from './forecast.js';

const MONDAY = Date.UTC(2026, 0, 5);

/** The forecast for the run after `count` runs, of which the first is at the start of a Monday. */
function next(count: number, valueOf: (run: number) => number, gapMs = DAY_MS, tail = 0.95) {
  const points = Array.from({ length: count }, (_, run) => ({ atMs: MONDAY + run * gapMs, x: valueOf(run), run }));
  const { expected, spread, peers } = forecast(points, MONDAY + count * gapMs, gapMs, { tail });
  return { expected, spread, peers: peers.map(({ run }) => run) };
}

const quietOn =
  (...weekdays: number[]) =>
  (day: number) =>
    weekdays.includes(day % 7) ? 60 : 100;

test('one point is its own forecast', () => {
  expect(next(1, () => 7)).toEqual({ expected: 7, spread: 0, peers: [0] });
});

test('a point is not used to forecast itself, so two points are their whole distance out', () => {
  expect(next(2, (day) => 10 + 4 * day)).toEqual({ expected: 12, spread: 4, peers: [0, 1] });
});

test('one wild day moves neither the forecast nor the spread, and counts for under half where the tail takes it in', () => {
  const series = (day: number) => (day === 9 ? 1000 : 100);
  expect(next(30, series)).toMatchObject({ expected: 100, spread: 0 });
  expect(next(30, series, DAY_MS, 1)).toMatchObject({ expected: 100, spread: 405 });
});

test.each([
  ['the second Saturday, from one weekend', 12, quietOn(5, 6), [5, 6]],
  ['a Monday that loads a Sunday', 14, quietOn(6, 0), [0, 6, 7, 13]],
  ['a shop that rests on Wednesdays', 23, quietOn(2), [2, 9, 16]],
])('it knows %s', (_, count, series, peers) => {
  expect(next(count, series)).toEqual({ expected: 60, spread: 0, peers });
});

test('a working day is not drawn down by the weekend before it', () => {
  expect(next(14, quietOn(5, 6))).toMatchObject({ expected: 100, spread: 0 });
});

test('one quiet Wednesday is no season', () => {
  expect(next(9, quietOn(2)).expected).toBe(100);
});

test('hourly runs know the hour, and the hour of a weekend', () => {
  const series = (hour: number) => (hour % 24) * quietOn(5, 6)(Math.floor(hour / 24));
  expect(next(3 * 24 + 9, series, HOUR_MS)).toEqual({ expected: 900, spread: 0, peers: [9, 33, 57] });
  expect(next(12 * 24 + 9, series, HOUR_MS)).toMatchObject({ expected: 540, peers: [129, 153] });
});

test('runs three days apart have no seasons', () => {
  expect(next(23, quietOn(2), 3 * DAY_MS).expected).toBe(100);
});

test('it follows a level that has moved, and keeps the weekend', () => {
  const series = (day: number) => quietOn(5, 6)(day) + (day < 21 ? 0 : 20);
  expect([next(32, series).expected, next(33, series).expected]).toEqual([120, 80]);
});

test('steady growth lies within the spread', () => {
  const { expected, spread } = next(30, (day) => 100 + day);
  expect(Math.abs(130 - expected)).toBeLessThan(spread);
  expect(spread).toBeLessThan(3);
});

test('an unsteady season has a wider spread than the steady ones beside it', () => {
  const series = (day: number) => (day % 7 < 5 ? 100 : 20 + 10 * (day % 2));
  expect([next(25, series, DAY_MS, 0.5).spread, next(26, series, DAY_MS, 0.5).spread]).toEqual([0, 7.5]);
});
