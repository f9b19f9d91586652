import { rhythmOf } from './overdue.js';

const HOUR_MS = 3_600_000;
const MONDAY_MS = Date.UTC(2026, 0, 5);
const isWeekday = (time: Date) => ![0, 6].includes(time.getUTCDay());
const every = (hours: number, count: number, keep: (time: Date) => boolean = () => true) =>
  Array.from({ length: count }, (_, index) => MONDAY_MS + index * hours * HOUR_MS).filter((ms) => keep(new Date(ms)));

test.each([
  ['two runs', every(24, 2), undefined],
  ['a burst while it is set up', every(0.01, 40), undefined],
  ['daily, last on a Friday', every(24, 12), '2026-01-17T13:00'],
  ['on weekdays, last on a Friday', every(24, 12, isWeekday), '2026-01-19T13:00'],
  ['on weekdays, last on a Tuesday', every(24, 9, isWeekday), '2026-01-14T13:00'],
  ['on weekdays, before its first weekend', every(24, 5), '2026-01-13T00:00'],
  ['hourly, for 30 runs', every(1, 30), '2026-01-06T07:30'],
  ['hourly, before its first night', every(1, 10), '2026-01-06T10:00'],
  ['hourly on weekdays, last late on a Friday', every(1, 12 * 24, isWeekday), '2026-01-19T01:30'],
  ['weekly', every(168, 5), '2026-02-11T13:00'],
  [
    'daily, with one outage',
    every(24, 30, (time) => time.getUTCDate() < 10 || time.getUTCDate() > 15),
    '2026-02-04T13:00',
  ],
])('a pipeline is overdue: %s', (_, starts, overdueAt) => {
  const rhythm = rhythmOf(starts);
  expect(rhythm && new Date(rhythm.overdueMs).toISOString().slice(0, 16)).toBe(overdueAt);
});
