/** The nanoseconds that stand for DuckDB's infinite date or timestamp: beyond every finite one. */
export const INFINITE_NANOS = 10n ** 30n;

/** A stored date or timestamp in nanoseconds. DuckDB writes an infinite one as the largest count. */
export function momentNanos(count: bigint, unitNanos: bigint, infinite = 2n ** 63n - 1n): bigint {
  return count === infinite || count === -infinite ? (count / infinite) * INFINITE_NANOS : count * unitNanos;
}

const SECOND = 1_000_000_000n;
export const DAY_NANOS = 86_400n * SECOND;
/** The Gregorian calendar repeats every 400 years, which brings any date into the range of `Date`. */
const CYCLE = 146_097n * DAY_NANOS;

/** Nanoseconds since 1970 in ISO 8601 without a zone. Years outside 0000 to 9999 have a sign and six digits or more. */
export function isoTimestamp(nanos: bigint): string {
  if (nanos === INFINITE_NANOS) return 'infinity';
  if (nanos === -INFINITE_NANOS) return '-infinity';
  const inCycle = ((nanos % CYCLE) + CYCLE) % CYCLE;
  const date = new Date(Number(inCycle / DAY_NANOS) * 86_400_000);
  const year = date.getUTCFullYear() + Number((nanos - inCycle) / CYCLE) * 400;
  const yearText = year >= 0 && year <= 9999 ? padded(year, 4) : `${year < 0 ? '-' : '+'}${padded(Math.abs(year), 6)}`;
  return `${yearText}${date.toISOString().slice(4, 11)}${isoTime(inCycle % DAY_NANOS)}`;
}

/** Nanoseconds since midnight. The fraction has 3, 6 or 9 digits, as many as it needs. */
export function isoTime(nanos: bigint): string {
  const seconds = nanos / SECOND;
  const clock = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n].map((part) => padded(part, 2)).join(':');
  const fraction = padded(nanos % SECOND, 9).replace(/(000)+$/, '');
  return fraction === '' ? clock : `${clock}.${fraction}`;
}

function padded(number: number | bigint, digits: number): string {
  return String(number).padStart(digits, '0');
}
