import { counterpartsOf, DAY_MS, HOUR_MS, isUntried, seasonsOf } from './calendar.js';

const at = (time: string): number => Date.parse(`${time}Z`);
const MONDAY = at('2026-01-05T00:00');
const runs = (count: number, gapMs: number): number[] =>
  Array.from({ length: count }, (_, run) => MONDAY + run * gapMs);

test.each([
  ['hourly', HOUR_MS, [24, 48, 48, 168]],
  ['daily', DAY_MS, [2, 2, 7]],
  ['weekly', 7 * DAY_MS, []],
])('the seasons of %s runs part a fortnight into groups', (_, gapMs, groups) => {
  expect(seasonsOf(gapMs).map((season) => new Set(runs(14 * 24, HOUR_MS).map(season)).size)).toEqual(groups);
});

test('a weekend is Saturday and Sunday, or the two days that load them', () => {
  const [same, dayAfter] = seasonsOf(DAY_MS).map((season) => runs(7, DAY_MS).map(season).join(''));
  expect([same, dayAfter]).toEqual(['0000011', '1000001']);
});

test('a moment resembles the same time a day and a week before', () => {
  expect(counterpartsOf(at('2026-03-10T06:30')).slice(0, 2)).toEqual([at('2026-03-09T06:30'), at('2026-03-03T06:30')]);
});

test.each([
  ['2026-03-01', '2026-02-01'],
  ['2026-01-15', '2025-12-15'],
  ['2026-03-31', '2026-02-28'],
  ['2028-03-31', '2028-02-29'],
  ['2026-02-28', '2026-01-31'],
  ['2026-04-30', '2026-03-31'],
  ['2026-03-30', '2026-02-27'],
  ['2026-01-31', '2025-12-31'],
])('a month before %s is %s', (day, before) => {
  expect(counterpartsOf(at(`${day}T06:00`))).toContain(at(`${before}T06:00`));
});

test.each([
  ['a first Thursday', DAY_MS, 3, false],
  ['a first Saturday', DAY_MS, 5, true],
  ['a first Sunday', DAY_MS, 6, true],
  ['a second Saturday', DAY_MS, 12, false],
  ['a first noon', HOUR_MS, 12, true],
  ['the noon of a first Tuesday', HOUR_MS, 36, false],
  ['the noon of a first Saturday', HOUR_MS, 5 * 24 + 12, true],
  ['the noon of a second Saturday', HOUR_MS, 12 * 24 + 12, false],
  ['a new hour of runs every minute', 60_000, 60, false],
  ['a Saturday of runs every five days', 5 * DAY_MS, 1, false],
])('whether %s is untried', (_, gapMs, count, expected) => {
  expect(isUntried(MONDAY + count * gapMs, runs(count, gapMs), gapMs)).toBe(expected);
});
