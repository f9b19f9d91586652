import type { CsvOptions } from './csv-pin.js';
import { addNumber, noNumbers, type DecimalMark, type NumberNeeds } from './numbers.js';
import { addStamp, addTime, noTimes, orderedBy, type DateOrder, type TimeNeeds } from './times.js';

/** A way to read all of a column's values. A `flag` is a boolean in any spelling, such as 1 or yes. */
export type Reading =
  | { kind: 'number'; style: DecimalMark; needs: NumberNeeds }
  | { kind: 'stamp'; style: DateOrder; needs: TimeNeeds }
  | { kind: 'time'; style?: undefined; needs: TimeNeeds }
  | { kind: keyof typeof WORDS; style?: undefined };

/** What every value of a column has in common. It holds no value, since the column may be masked. */
export interface Survey {
  /** Those that no value has ruled out. */
  readings: Reading[];
  /** It has no value but `NA`. */
  empty: boolean;
  /** Some field is `NA`. */
  notAvailable: boolean;
  /** The separators in its numbers, or in its dates that end with the year. */
  marks: Set<string>;
  /** The first value whose meaning depends on the style. */
  styledAt?: string;
  /** The value that ruled out the last reading. */
  textAt?: string;
  /** Some number is spelled in a way that a cast does not read. */
  respelled: boolean;
  padded: boolean;
  carriageReturns: boolean;
  /** Two-digit years are read only when the order of dates is given. */
  shortYears: boolean;
}

/** R's NULL. It is also Namibia, so it is NULL only in a column that is not text. */
export const NOT_AVAILABLE = 'NA';
/** The NULL of MySQL, PostgreSQL, Hive and ClickHouse, in any column. */
export const NULL_ESCAPE = '\\N';

const WORDS = {
  boolean: /^(true|false)$/i,
  flag: /^(true|false|t|f|yes|no|y|n|1|0)$/i,
  uuid: /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i,
};

export const isSurvey = (survey: object | undefined): survey is Survey => survey !== undefined && 'readings' in survey;

export function newSurvey({ decimal, dates }: CsvOptions): Survey {
  const marks: DecimalMark[] = decimal ? [decimal] : ['point', 'comma'];
  const orders: DateOrder[] = dates ? [dates] : ['dmy', 'mdy'];
  return {
    readings: [
      ...marks.map((style): Reading => ({ kind: 'number', style, needs: noNumbers() })),
      ...orders.map((style): Reading => ({ kind: 'stamp', style, needs: noTimes() })),
      { kind: 'time', needs: noTimes() },
      { kind: 'boolean' },
      { kind: 'flag' },
      { kind: 'uuid' },
    ],
    empty: true,
    notAvailable: false,
    marks: new Set(),
    respelled: false,
    padded: false,
    carriageReturns: false,
    shortYears: dates !== undefined,
  };
}

/** Takes in a field that is not empty. */
export function addValue(survey: Survey, field: string, line: number, label: string): void {
  survey.carriageReturns ||= field.includes('\r');
  if (survey.readings.length === 0) return;
  const text = field.startsWith(' ') || field.endsWith(' ') ? withoutSpaces(field) : field;
  survey.padded ||= text !== field;
  if (text === NOT_AVAILABLE) {
    survey.notAvailable = true;
    return;
  }
  survey.empty = false;
  survey.readings = survey.readings.filter((reading) => accepts(reading, text, survey.shortYears));
  const kind = survey.readings[0]?.kind;
  let styled = false;
  if (kind === 'number' && !/^[\d-]+$/.test(text)) {
    survey.respelled ||= /[^\w.+-]/.test(text);
    for (const mark of '.,') {
      if (!text.includes(mark)) continue;
      survey.marks.add(mark);
      styled = true;
    }
  } else if (kind === 'stamp') {
    const ordered = orderedBy(text);
    if (ordered) survey.marks.add(ordered.separator);
    styled = ordered?.matters ?? false;
  }
  if (styled) survey.styledAt ??= `line ${line} of ${label}`;
  if (kind === undefined) survey.textAt = `line ${line} of ${label}`;
}

/** As DuckDB's `trim(text, ' ')`. */
function withoutSpaces(text: string): string {
  const trimmed = text.trim();
  return /^ *$/.test(text.replace(trimmed, '')) ? trimmed : text;
}

function accepts(reading: Reading, text: string, shortYears: boolean): boolean {
  switch (reading.kind) {
    case 'number':
      return addNumber(reading.needs, text, reading.style);
    case 'stamp':
      return addStamp(reading.needs, text, reading.style, shortYears);
    case 'time':
      return addTime(reading.needs, text);
    default:
      return WORDS[reading.kind].test(text);
  }
}
