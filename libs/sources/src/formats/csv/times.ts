import { join, literal, sql, type Sql } from '#engine';
import { FRACTION_DIGITS, type DataType } from '#model';
import { fromText } from '../../types/convert.js';

export type DateOrder = 'dmy' | 'mdy';

/** What a column's dates, timestamps or times of day need of a type. */
export interface TimeNeeds {
  clock: boolean;
  pastMidnight: boolean;
  fractionDigits: number;
  zoned: boolean;
  naive: boolean;
  /** Some year is beyond what 64 bits of nanoseconds reach. */
  remote: boolean;
  /** Some value is not in the ISO form that a cast reads. */
  respelled: boolean;
}

// These patterns are run by both JavaScript and DuckDB's RE2.
const CLOCK = String.raw`(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?[ ${'\u202F'}]?(?:([ap])\.?m\.?)?`;
const DAY = String.raw`([a-z]{3,9}|\d{1,4})(?:st|nd|rd|th)?([-/. ]) ?([a-z]{3,9}|\d\d?)(?:st|nd|rd|th)?[-/., ]{1,2}(\d{1,4})`;
const WEEKDAY = '(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?';
const STAMP = String.raw`^${WEEKDAY}${DAY}(?:(?:T|,? +)${CLOCK} ?(Z|UTC|GMT|[+-](?:0\d|1[0-5])(?::?[0-5]\d)?)?)?$`;
const TIME = `^${CLOCK}$`;
const [STAMP_PATTERN, TIME_PATTERN] = [new RegExp(STAMP, 'i'), new RegExp(TIME, 'i')];
const ISO = /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-][\d:]+)?)?$/;
const CLOCK_PARTS = ['hours', 'minutes', 'seconds', 'fraction', 'half'];
const MONTHS = 'january february march april may june july august september october november december'.split(' ');

export function noTimes(): TimeNeeds {
  return {
    clock: false,
    pastMidnight: false,
    fractionDigits: 0,
    zoned: false,
    naive: false,
    remote: false,
    respelled: false,
  };
}

/** Widens `needs` to hold a date or timestamp. False if the text is not one. */
export function addStamp(needs: TimeNeeds, text: string, order: DateOrder, shortYears: boolean): boolean {
  const [, a, , b = '', c = '', ...clock] = STAMP_PATTERN.exec(text) ?? [];
  if (a === undefined) return false;
  const monthFirst = isWord(a) || (order === 'mdy' && !isWord(b));
  const [yearText, monthText, dayText] = /^\d{4}$/.test(a) ? [a, b, c] : monthFirst ? [c, a, b] : [c, b, a];
  if (yearText.length !== 4 && !(shortYears && yearText.length === 2)) return false;
  const year = yearText.length === 4 ? Number(yearText) : 1969 + ((Number(yearText) + 31) % 100);
  const month = isWord(monthText)
    ? MONTHS.findIndex((name) => name.startsWith(monthText.toLowerCase())) + 1
    : Number(monthText);
  const day = Number(dayText);
  if (!(
    year >= 1 &&
    month >= 1 &&
    month <= 12 &&
    day >= 1 &&
    dayText.length <= 2 &&
    monthText.length <= (isWord(monthText) ? 9 : 2)
  ))
    return false;
  // The calendar repeats every 400 years, and `Date.UTC` misreads the years below 100.
  if (day > 28 && day > new Date(Date.UTC(2000 + (year % 400), month, 0)).getUTCDate()) return false;
  needs.remote ||= year < 1678 || year > 2261;
  needs.respelled ||= !ISO.test(text);
  needs[clock[5] ? 'zoned' : 'naive'] = true;
  return clock[0] === undefined || addClock(needs, clock);
}

/** Widens `needs` to hold a time of day. False if the text is not one. */
export function addTime(needs: TimeNeeds, text: string): boolean {
  const match = TIME_PATTERN.exec(text);
  return match !== null && addClock(needs, match.slice(1));
}

function addClock(
  needs: TimeNeeds,
  [hours, minutes, seconds = '0', fraction = '', half]: (string | undefined)[],
): boolean {
  const [hour, minute, second] = [Number(hours), Number(minutes), Number(seconds)];
  if ((half ? hour < 1 || hour > 12 : hour > 23) || minute > 59 || second > 59) return false;
  const digits = fraction.replace(/0+$/, '').length;
  needs.clock = true;
  needs.pastMidnight ||= (half?.toLowerCase() === 'a' ? hour % 12 : hour) + minute + second + digits > 0;
  needs.fractionDigits = Math.max(needs.fractionDigits, digits);
  return true;
}

/** The separator of a date whose day and month are both numbers and come before the year. */
export function orderedBy(text: string): { separator: string; matters: boolean } | undefined {
  const [, a, separator = '', b] = /^(?:[a-z]+,? )?(\d\d?)([-/. ]) ?(\d\d?)\D/i.exec(text) ?? [];
  return a === undefined ? undefined : { separator, matters: Number(a) !== Number(b) };
}

function isWord(text: string): boolean {
  return text > '9999';
}

export function stampsFit(needs: TimeNeeds, type: DataType): boolean {
  if (type.kind === 'date') return !needs.pastMidnight && !needs.zoned;
  if (type.kind !== 'timestamp' || (needs.zoned && !type.zoned)) return false;
  if (type.unit === 'ns' && needs.remote) return false;
  return needs.fractionDigits <= FRACTION_DIGITS[type.unit];
}

export function stampType(all: TimeNeeds[]): DataType | undefined {
  if (!all.some((needs) => needs.clock)) return { kind: 'date' };
  const type: DataType = { kind: 'timestamp', unit: unitOf(all), zoned: all.some((needs) => needs.zoned) };
  return all.every((needs) => stampsFit(needs, type)) ? type : undefined;
}

export function unitOf(all: TimeNeeds[]): 'us' | 'ns' {
  return all.some((needs) => needs.fractionDigits > FRACTION_DIGITS.us) ? 'ns' : 'us';
}

/** The SQL twin of `addStamp`, for texts that it accepted and a type that they fit. */
export function readStamp(text: Sql, order: DateOrder, needs: TimeNeeds, type: DataType): Sql {
  const [yearFirst, word] = [sql`regexp_matches(p.a, '^\\d{4}$')`, (part: Sql): Sql => sql`${part} > '9999'`];
  const monthFirst = order === 'mdy' ? sql`not ${word(sql`p.b`)}` : word(sql`p.a`);
  const year = sql`case when ${yearFirst} then p.a when length(p.c) = 4 then p.c else (1969 + (p.c::integer + 31) % 100)::varchar end`;
  const month = sql`if(not ${yearFirst} and ${monthFirst}, p.a, p.b)`;
  const names = join(MONTHS.map((name) => literal(name.slice(0, 3))));
  const day = sql`case when ${yearFirst} then p.c when ${monthFirst} then p.b else p.a end`;
  const respelled = sql`${year} || '-' || coalesce(list_position([${names}], lower(left(${month}, 3)))::varchar, ${month})
    || '-' || ${day} || ' ' || ${CLOCK_TEXT} || regexp_extract(p.utc_offset, '[+-].*')`;
  const iso = needs.respelled
    ? fromParts(text, STAMP, ['a', 'mark', 'b', 'c', ...CLOCK_PARTS, 'utc_offset'], respelled)
    : text;
  // Without offsets there is no need for ICU's calendar, which is slow.
  return type.kind === 'timestamp' && type.unit !== 'ns' && !needs.zoned ? sql`${iso}::timestamp` : fromText(iso, type);
}

export function readTime(text: Sql, type: DataType): Sql {
  return fromText(fromParts(text, TIME, CLOCK_PARTS, CLOCK_TEXT), type);
}

const CLOCK_TEXT = sql`lpad((case lower(p.half) when 'a' then p.hours::integer % 12 when 'p' then p.hours::integer % 12 + 12
    else ('0' || p.hours)::integer end)::varchar, 2, '0')
  || ':' || lpad(p.minutes, 2, '0') || ':' || lpad(p.seconds, 2, '0') || '.' || rpad(p.fraction, 9, '0')`;

/** `result` sees the pattern's groups as the fields of `p`. */
function fromParts(text: Sql, pattern: string, groups: string[], result: Sql): Sql {
  const parts = sql`regexp_extract(${text}, ${literal(pattern)}, [${join(groups.map(literal))}], 'i')`;
  return sql`(case when ${text} is not null then list_transform([${parts}], lambda p: ${result})[1] end)`;
}
