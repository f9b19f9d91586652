import type { NumberNeeds } from './numbers.js';
import { NOT_AVAILABLE, type Reading, type Survey } from './survey.js';
import type { TimeNeeds } from './times.js';

const MARKS = { point: '.', comma: ',' };
const BOOLEANS = 'true|false|True|False|TRUE|FALSE';
const UUID = String.raw`[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}`;
const YEAR = String.raw`(?:19|20)\d\d`;
/** Months, and days that they have in every year. */
const DAYS = [
  ['(?:0[1-9]|1[0-2])', String.raw`(?:0[1-9]|1\d|2[0-8])`],
  ['(?:0[13-9]|1[0-2])', '(?:29|30)'],
  ['(?:0[13578]|1[02])', '31'],
];
/** The largest number of each type of integer. */
const INTEGER_ENDS = [8n, 16n, 32n, 64n, 128n].flatMap((bits) => [2n ** (bits - 1n) - 1n, 2n ** bits - 1n]);

/**
 * A pattern for common values that would tell a survey nothing new, now or after any other values: `addValue` would
 * leave the column with the same types to choose from. It may leave any value out, which only costs time. None holds
 * `without`, which is `,`, `;`, `|` or a tab.
 */
export function knownValues(survey: Survey, without?: string): string {
  const [reading] = survey.readings;
  const values = reading && !survey.empty ? valuesOf(survey, reading, without) : [];
  return [...values, ...(survey.notAvailable ? [NOT_AVAILABLE] : [])].join('|');
}

function valuesOf({ readings, marks, styledAt }: Survey, reading: Reading, without?: string): string[] {
  const style = styledAt !== undefined && readings.length === 1 ? reading.style : undefined;
  switch (reading.kind) {
    case 'number': {
      if (readings.some(({ kind }) => kind === 'flag')) return [reading.needs.max > 0 ? '[01]' : '0'];
      // After 1,234 the two readings have different needs, and a number may be news to either.
      if (styledAt !== undefined && !style) return [];
      const mark = style && MARKS[reading.style];
      return [numbers(reading.needs, mark && mark !== without && marks.has(mark) ? mark : undefined)];
    }
    case 'stamp': {
      const local = style && reading.needs.respelled ? [...marks] : [];
      const days = [
        `${YEAR}-(?:${DAYS.map((parts) => parts.join('-')).join('|')})`,
        ...local.flatMap((mark) =>
          DAYS.map(([month, day]) => (style === 'dmy' ? [day, month, YEAR] : [month, day, YEAR]).join(`[${mark}]`)),
        ),
      ];
      return stamps(reading.needs, `(?:${days.join('|')})`);
    }
    case 'time':
      return [clock(reading.needs)];
    case 'uuid':
      return [UUID];
    case 'boolean':
      return [BOOLEANS];
    case 'flag':
      return [BOOLEANS, 'yes|no|Yes|No|[tfynTFYN01]'];
  }
}

function numbers({ wholeDigits, scale, min, max, beyond32, beyond64 }: NumberNeeds, mark?: string): string {
  const exactDigits = beyond64 && beyond32 ? 38 : beyond32 ? 15 : 6;
  const digits = Math.min(wholeDigits, exactDigits);
  function whole(extreme: number | bigint): string {
    if (scale > 0) return String.raw`[1-9]\d{0,${digits - 1}}`;
    const exact = beyond32 ? 10n ** BigInt(exactDigits) - 1n : 2n ** 24n;
    const limits = [10n ** BigInt(wholeDigits) - 1n, exact, ...INTEGER_ENDS.filter((end) => end >= extreme)];
    return upTo(String(limits.reduce((least, limit) => (limit < least ? limit : least))));
  }
  const places = Math.min(scale, exactDigits - digits);
  const fraction = mark ? `(?:[${mark}]${decimals(places, 38)})?` : '';
  const negative = scale > 0 || min < 0 ? `|-(?:${whole(-BigInt(min) - 1n)})` : '';
  return `(?:${whole(max)}|-?0${negative})${fraction}`;
}

/** The whole numbers from 1 to `most`. */
function upTo(most: string): string {
  if (/^9+$/.test(most)) return String.raw`[1-9]\d{0,${most.length - 1}}`;
  const asLong = Array.from(most).flatMap((digit, at) => {
    const [low, high] = [at === 0 ? 1 : 0, Number(digit) - 1];
    return low > high ? [] : String.raw`${most.slice(0, at)}[${low}-${high}]\d{${most.length - at - 1}}`;
  });
  return [...asLong, most, upTo('9'.repeat(most.length - 1))].join('|');
}

function stamps(needs: TimeNeeds, day: string): string[] {
  const time = `[ T]${clock(needs)}`;
  return [
    ...(needs.naive ? [needs.clock ? `${day}(?:${time})?` : day] : []),
    ...(needs.zoned ? [String.raw`${day}${time}(?:Z|[+-](?:0\d|1[0-5])(?::[0-5]\d)?)`] : []),
  ];
}

function clock({ pastMidnight, fractionDigits }: TimeNeeds): string {
  if (!pastMidnight) return '00:00:00';
  return String.raw`(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.${decimals(fractionDigits, 9)})?`;
}

/** At most `most` digits, of which those after `places` are zeros. No text matches in two ways. */
function decimals(places: number, most: number): string {
  const padded = places < most ? [String.raw`\d{${places}}0{1,${most - places}}`] : [];
  return `(?:${[...(places > 0 ? [String.raw`\d{1,${places}}`] : []), ...padded].join('|')})`;
}
