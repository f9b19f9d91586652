import type { Pace } from '#model';
import { paceAfter, patienceMsOf } from './pace.js';

const HOUR_MS = 3_600_000;
const at = (hour: number) => new Date(Date.UTC(2026, 0, 5) + hour * HOUR_MS).toISOString();
const hours = (days: number, isWritten: (hour: number, weekday: number) => boolean) =>
  Array.from({ length: days * 24 }, (_, hour) => hour).filter((hour) =>
    isWritten(hour % 24, Math.floor(hour / 24) % 7),
  );

/** How many hours may pass after the last write, and how many of the pauses were longer than was allowed then. */
function watch([first = 0, ...writes]: number[]) {
  let [pace, last, alarms] = [undefined as Pace | undefined, first, 0];
  const patience = () => ((pace && patienceMsOf(pace)) ?? Infinity) / HOUR_MS;
  for (const hour of writes) {
    if (hour - last > patience()) alarms++;
    [pace, last] = [paceAfter(pace, at(last), at(hour)), hour];
  }
  return [patience(), alarms];
}

test.each([
  ['hourly', hours(14, () => true), 2.5],
  ['hourly, on its first day', hours(1, () => true), 96],
  ['daily', hours(60, (hour) => hour === 2), 37],
  ['on weekdays', hours(60, (hour, weekday) => hour === 2 && weekday < 5), 109],
  ['in office hours', hours(60, (hour, weekday) => hour >= 9 && hour <= 17 && weekday < 5), 97],
  ['weekly', hours(60, (hour, weekday) => hour === 2 && weekday === 0), 253],
  ['a few times as it is set up', [0, 1, 2, 3], Infinity],
])('a table that is written %s', (_, writes, patience) => {
  expect(watch(writes)).toEqual([patience, 0]);
});
