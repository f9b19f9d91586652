import { counted, formatNumber, type Cell } from '#model';

/** `isWhole` where the rows are all that the table, or the segment that is named next, has. */
export function inRows(rows: number, changed: number, isWhole: boolean): string {
  return rows === changed
    ? `in ${isWhole ? 'all ' : ''}${counted(rows, 'row')}`
    : `in ${formatNumber(rows)} of ${counted(changed, 'changed row')}`;
}

/** Text is quoted and kept to one line. Numbers, dates and the like are bare. */
export function shown(cell: Cell, isText: boolean): string {
  if (cell === null) return 'NULL';
  if (typeof cell !== 'string') return JSON.stringify(cell);
  return isText ? `'${JSON.stringify(cell).slice(1, -1).replaceAll('\\"', '"')}'` : cell;
}

const UNITS: [string, bigint][] = [
  ['day', 86_400_000_000_000n],
  ['hour', 3_600_000_000_000n],
  ['minute', 60_000_000_000n],
  ['second', 1_000_000_000n],
  ['millisecond', 1_000_000n],
  ['microsecond', 1000n],
  ['nanosecond', 1n],
];

/** Exact, such as `+5 hours 30 minutes`. */
export function signedDuration(nanos: bigint): string {
  let rest = nanos < 0n ? -nanos : nanos;
  const parts = UNITS.flatMap(([unit, size]) => {
    const count = Number(rest / size);
    rest %= size;
    return count === 0 ? [] : [counted(count, unit)];
  });
  return `${nanos < 0n ? '-' : '+'}${parts.join(' ')}`;
}
