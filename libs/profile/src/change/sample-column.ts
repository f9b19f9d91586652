import type { ColumnSample, NumbersSample, TextSample, TimesSample } from '#model';

/** How a column's values are fetched: as doubles, as milliseconds since 1970, as text, or only as not NULL. */
export type Kind = 'number' | 'date' | 'timestamp' | 'text' | 'label' | 'other';
export type Value = number | string | null;

const MOST_LISTED = 24;
const HOUR_MS = 3_600_000;

export const ISO_DATE = /^\d{4}-\d\d-\d\d/;
const FILLER_TEXT = /^(|null|none|nil|nan|n\/?a|#n\/a|\\n|undefined|unknown|missing|-+|\?+)$/i;
const FILLER_NUMBER = /^(-9{3,}|9{5,})(\.9+)?$|^(-?214748364[78]|4294967295)$/;
/** The epochs of Unix, SQL Server and spreadsheets, and the ends of the calendar. */
const isFillerTime = (ms: number): boolean =>
  [0, -2_208_988_800_000, -2_209_161_600_000].includes(ms) || !(ms > -6e13 && ms < 2.5e14);

/** The statistics of some of a column's values. Nothing that is kept of a masked column tells a value. */
export function sampleColumn(name: string, kind: Kind, isMasked: boolean, values: readonly Value[]): ColumnSample {
  const present = values.filter((value) => value !== null);
  const counted = { name, nulls: values.length - present.length };
  if (kind === 'other' || present.length === 0) return { ...counted, placeholders: 0 };
  const rowsOf = new Map<number | string, number>();
  for (const value of present) rowsOf.set(value, (rowsOf.get(value) ?? 0) + 1);
  const isTime = kind === 'date' || kind === 'timestamp';
  const isFiller = (value: number | string): boolean =>
    typeof value === 'string'
      ? FILLER_TEXT.test(value.trim())
      : isTime
        ? isFillerTime(value)
        : !Number.isFinite(value) || (Math.abs(value) >= 999 && FILLER_NUMBER.test(String(value)));
  const fillers = new Set([...rowsOf.keys()].filter(isFiller));
  const real = fillers.size > 0 ? present.filter((value) => !fillers.has(value)) : present;
  const known = { ...counted, placeholders: present.length - real.length, distinct: rowsOf.size };
  if (isMasked) return known;
  if (isTime) return { ...known, times: timesOf(real.map(Number), kind === 'timestamp') };

  const ranked = [...rowsOf]
    .filter(([, rows]) => rows > 1 || rowsOf.size <= MOST_LISTED)
    .sort((a, b) => b[1] - a[1] || (a[0] < b[0] || Number.isNaN(b[0]) ? -1 : 1));
  const listed = ranked
    .slice(0, MOST_LISTED)
    .map(([value, rows]): [string, number] => [String(value).slice(0, 60), rows]);
  const unlisted = listed.length === rowsOf.size ? 0 : (ranked[MOST_LISTED]?.[1] ?? 1);
  const top = { values: listed, unlisted, isText: kind !== 'number' };
  if (kind === 'number') return { ...known, top, numbers: numbersOf(present.map(Number).filter(Number.isFinite)) };
  if (kind === 'label') return { ...known, top };
  const texts = real.map(String);
  const days = texts.map((text) => (ISO_DATE.test(text) ? Date.parse(text.slice(0, 10)) : NaN));
  return { ...known, top, text: textOf(texts), ...(!days.some(Number.isNaN) && { times: timesOf(days, false) }) };
}

const meanOf = (numbers: readonly number[]): number =>
  numbers.reduce((sum, one) => sum + one, 0) / (numbers.length || 1);
const countOf = <T>(items: readonly T[], test: (item: T) => boolean): number =>
  items.reduce((sum, one) => sum + Number(test(one)), 0);
/** A change is stored with every run, so it keeps no more digits than its judging needs. */
const rounded = (number: number): number => Number(number.toFixed(5));

function numbersOf(numbers: number[]): NumbersSample | undefined {
  const sorted = Float64Array.from(numbers).sort();
  const [min, median, max] = [sorted[0], sorted[sorted.length >> 1], sorted.at(-1)];
  if (min === undefined || median === undefined || max === undefined) return undefined;
  const logs = numbers.filter((number) => number !== 0).map((number) => Math.log(Math.abs(number)));
  const logMean = meanOf(logs);
  return {
    count: numbers.length,
    negatives: countOf(numbers, (number) => number < 0),
    wholes: countOf(numbers, Number.isInteger),
    min,
    median,
    max,
    sized: logs.length,
    logMean: rounded(logMean),
    logSd: rounded(Math.sqrt(meanOf(logs.map((log) => (log - logMean) ** 2)))),
  };
}

function textOf(texts: string[]): TextSample | undefined {
  if (texts.length === 0) return undefined;
  const having = (pattern: RegExp): number => countOf(texts, (text) => pattern.test(text));
  return {
    count: texts.length,
    lower: having(/\p{Ll}/u),
    upper: having(/\p{Lu}/u),
    digits: having(/\d/),
    marks: having(/[^\p{L}\p{M}\d]/u),
    padded: having(/^\s|\s$/),
    logLength: rounded(meanOf(texts.map((text) => Math.log(text.length)))),
  };
}

function timesOf(times: number[], hasHours: boolean): TimesSample | undefined {
  if (times.length === 0) return undefined;
  const quarters = times.map((ms) => ((Math.floor(ms / (4 * HOUR_MS)) % 6) + 6) % 6);
  return {
    count: times.length,
    min: times.reduce((least, ms) => Math.min(least, ms)),
    mean: Math.round(meanOf(times)),
    max: times.reduce((most, ms) => Math.max(most, ms)),
    ...(hasHours && { hours: [0, 1, 2, 3, 4, 5].map((index) => countOf(quarters, (one) => one === index)) }),
  };
}
