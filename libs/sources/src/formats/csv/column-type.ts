import { literal, sql, type Sql } from '#engine';
import { DriftlineError, FRACTION_DIGITS, isNumeric, type DataType, type Problem } from '#model';
import { engineType } from '../../types/engine-type.js';
import type { Column } from '../../table.js';
import { numbersFit, numberType, readNumber } from './numbers.js';
import { ambiguityOf, borrowStyle, isAmbiguous } from './styles.js';
import { isSurvey, NOT_AVAILABLE, type Reading, type Survey } from './survey.js';
import { readStamp, readTime, stampsFit, stampType, unitOf } from './times.js';

export interface Typing {
  type: DataType;
  /** From the field's text to the `engineType` of `type`. */
  read(text: Sql): Sql;
  warning?: Problem;
}

const TEXT: DataType = { kind: 'text' };
const AS_TEXT: Typing = { type: TEXT, read: (text) => text };

/** How to read a CSV column, given its namesake in the other table. Two CSV columns always get the same type. */
export function typingOf(name: string, survey: Survey, other?: Column): Typing {
  if (other && isSurvey(other.survey))
    return together(name, borrowStyle(survey, other.survey), borrowStyle(other.survey, survey));
  if (!other) return alone(survey);
  const { type, blank } = other;
  if (survey.empty) return type.kind === 'text' && !blank ? AS_TEXT : typed(survey, type);
  if (blank || type.kind === 'null') return alone(survey);
  if (type.kind === 'text') return AS_TEXT;
  const comparable =
    survey.readings[0]?.kind === 'number' ? isNumeric(type) : ['date', 'timestamp'].includes(type.kind);
  if (isAmbiguous(survey) && comparable) throw new DriftlineError('ambiguous_csv', ambiguityOf(name, survey));
  const reading = survey.readings.find((candidate) => fits(candidate, type));
  return reading ? { ...typed(survey, type, reading), warning: assumedUtc(name, reading, type) } : alone(survey);
}

function alone(survey: Survey): Typing {
  const type = survey.empty || isAmbiguous(survey) ? undefined : commonType([survey]);
  return type ? typed(survey, type) : AS_TEXT;
}

function together(name: string, own: Survey, other: Survey): Typing {
  const filled = [own, other].filter((survey) => !survey.empty);
  const type = commonType(filled);
  const open = filled.find(isAmbiguous);
  if (type && !open)
    return { ...typed(own, type), warning: own.empty ? undefined : assumedUtc(name, own.readings[0], type) };
  const spelledAlike = new Set(filled.map(({ marks }) => [...marks].sort().join(''))).size === 1;
  if (type && open && !(filled.every(isAmbiguous) && spelledAlike)) {
    throw new DriftlineError('ambiguous_csv', ambiguityOf(name, open));
  }
  // Line endings are no difference between two CSV files, inside a value too.
  const read = (text: Sql): Sql => (own.carriageReturns ? sql`regexp_replace(${text}, '\\r\\n?', chr(10), 'g')` : text);
  const asText = (reason: string): Typing => ({
    type: TEXT,
    read,
    warning: { code: 'compared_as_text', message: reason },
  });
  if (type && isAmbiguous(own)) return asText(`${ambiguityOf(name, own)} Until then it is compared as text.`);
  const theirs = other.empty ? undefined : commonType([other]);
  const ours = own.empty ? undefined : commonType([own]);
  if (ours && theirs && isNumeric(ours)) {
    const serials = ['date', 'timestamp'].includes(theirs.kind)
      ? " If they are a spreadsheet's dates, format them as dates and save again."
      : '';
    return asText(`The column "${name}" holds numbers on one side only, so it is compared as text.${serials}`);
  }
  if (!theirs || !own.textAt) return { type: TEXT, read };
  const kind = isNumeric(theirs) ? 'number' : theirs.kind;
  return asText(
    `The column "${name}" is compared as text, because the value at ${own.textAt} does not read as a ${kind} like the others.`,
  );
}

/** Flags and UUIDs are taken only from a table that declares them. */
function commonType(surveys: Survey[]): DataType | undefined {
  const readings = surveys.map((survey) => survey.readings[0]);
  const kind = readings[0]?.kind;
  if (readings.some((reading) => reading?.kind !== kind)) return undefined;
  const numbers = readings.flatMap((reading) => (reading?.kind === 'number' ? reading.needs : []));
  const times = readings.flatMap((reading) =>
    reading?.kind === 'stamp' || reading?.kind === 'time' ? reading.needs : [],
  );
  if (kind === 'number') return numberType(numbers);
  if (kind === 'stamp') return stampType(times);
  if (kind === 'time') return { kind, unit: unitOf(times) };
  return kind === 'boolean' ? { kind } : undefined;
}

function fits(reading: Reading, type: DataType): boolean {
  switch (reading.kind) {
    case 'number':
      return numbersFit(reading.needs, type);
    case 'stamp':
      return stampsFit(reading.needs, type);
    case 'time':
      return type.kind === 'time' && reading.needs.fractionDigits <= FRACTION_DIGITS[type.unit];
    default:
      return type.kind === (reading.kind === 'flag' ? 'boolean' : reading.kind);
  }
}

function typed(survey: Survey, type: DataType, reading = survey.readings[0]): Typing {
  function read(field: Sql): Sql {
    if (survey.empty || !reading) return sql`null::${engineType(type)}`;
    const trimmed = survey.padded ? sql`trim(${field}, ' ')` : field;
    const text = survey.notAvailable ? sql`nullif(${trimmed}, ${literal(NOT_AVAILABLE)})` : trimmed;
    switch (reading.kind) {
      case 'number':
        return readNumber(text, reading.style, reading.needs, type, reading.style === 'point' && !survey.respelled);
      case 'stamp':
        return readStamp(text, reading.style, reading.needs, type);
      case 'time':
        return readTime(text, type);
      case 'uuid':
        return sql`${text}::uuid`;
      default:
        return sql`(lower(left(${text}, 1)) in ('t', 'y', '1'))`;
    }
  }
  return { type, read };
}

function assumedUtc(name: string, reading: Reading | undefined, type: DataType): Problem | undefined {
  if (reading?.kind !== 'stamp' || !reading.needs.naive || type.kind !== 'timestamp' || !type.zoned) return undefined;
  return { code: 'assumed_utc', message: `The CSV timestamps in "${name}" that have no offset are read as UTC.` };
}
