const formats = new Map<string, Intl.NumberFormat>();

/** As `toLocaleString`, which makes a formatter anew for every number. */
function localized(number: number, digits: Intl.NumberFormatOptions): string {
  const key = JSON.stringify(digits);
  if (!formats.has(key)) formats.set(key, new Intl.NumberFormat('en-US', digits));
  return formats.get(key)!.format(number);
}

/** A number as people read it: `1,200`, `50.12`, `0.0031`. */
export function formatNumber(number: number): string {
  // The first use of a locale takes 20 ms, and most numbers are counts.
  if (Number.isSafeInteger(number) && !Object.is(number, -0)) return String(number).replace(/\B(?=(\d{3})+$)/g, ',');
  const digits = Math.abs(number) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  const isExtreme = number !== 0 && (Math.abs(number) >= 1e18 || Math.abs(number) < 1e-6);
  return isExtreme ? number.toExponential(3) : localized(number, digits);
}

/** 0.625 is `62.5%`. */
export function formatPercent(share: number): string {
  const percent = share * 100;
  const digits = Math.abs(percent) >= 1 ? { maximumFractionDigits: 1 } : { maximumSignificantDigits: 2 };
  const text = percent >= 1 && percent <= 100 ? toTenths(percent) : localized(percent, digits);
  return text === '100' && share < 1 ? '>99.9%' : `${text}%`;
}

/** Rounds the written digits, as a locale does: `toFixed` takes 1.45 down. */
function toTenths(number: number): string {
  const [whole, [tenths = '0', hundredths = '0'] = ''] = String(number).split('.');
  return String((Number(`${whole}${tenths}`) + Number(hundredths >= '5')) / 10);
}

/** `1 row`, `1,200 rows`. */
export function counted(count: number, noun: string): string {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** `a, b and c`, or past `most` names `a, b and 7 more`. */
export function listed(names: readonly string[], most = 4): string {
  const shown = names.length > most ? [...names.slice(0, most - 1), `${names.length - most + 1} more`] : names;
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}`;
}

const TIME_UNITS = [
  ['d', 86_400_000, 3],
  ['h', 3_600_000, 2],
  ['min', 60_000, 2],
  ['s', 1000, 1],
] as const;

/** `350 ms`, `90 s`, `26.5 h`. */
export function formatDuration(ms: number): string {
  const [unit, unitMs] = TIME_UNITS.find(([, size, least]) => Math.abs(ms) >= size * least) ?? ['ms', 1];
  return `${localized(ms / unitMs, { maximumFractionDigits: 1 })} ${unit}`;
}
