const DAY = { day: 'numeric', month: 'short' } as const;
const MINUTE = { hour: '2-digit', minute: '2-digit' } as const;
const DAY_MS = 86_400_000;

/** How a time is told, by the least span of the axis that it suits. */
const GRAINS: [spanMs: number, Intl.DateTimeFormatOptions][] = [
  [300 * DAY_MS, { ...DAY, year: 'numeric' }],
  [2 * DAY_MS, DAY],
  [180_000, { ...DAY, ...MINUTE }],
];

/** The ticks for `times`, given oldest first: the first run under each label, so that no label stands twice. */
export function timeAxisOf(times: number[]): { ticks: number[]; labelOf: (time: number) => string } {
  const span = (times.at(-1) ?? 0) - (times[0] ?? 0);
  const grain = GRAINS.find(([least]) => span >= least)?.[1] ?? { ...DAY, ...MINUTE, second: '2-digit' };
  const format = new Intl.DateTimeFormat('en-GB', grain);
  const labelOf = (time: number): string => format.format(time);
  const firsts = new Map(times.toReversed().map((time) => [labelOf(time), time]));
  return { ticks: [...firsts.values()].toSorted((a, b) => a - b), labelOf };
}
