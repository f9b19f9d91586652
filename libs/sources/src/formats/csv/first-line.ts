import type { Header } from './header.js';
import { NOT_AVAILABLE, NULL_ESCAPE } from './survey.js';

export type FirstLine = 'names' | 'row' | 'unsure';

/** Of a column's values, this share must look alike for the column to have a look. */
const MOST = 0.9;
const LOOKS: [look: string, pattern: RegExp][] = [
  ['number', /^[-+\u2212(]?[$€£]?[.,]?\d[\d.,' ]*(e[-+]?\d+)?[%)]?$|^-?(nan|inf|infinity)$/i],
  ['flag', /^(true|false)$/i],
  ['uuid', /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i],
  ['address', /^\S+@\S+\.\w+$|^\w+:\/\//],
  ['time', /^\d{1,4}[-/.:]\d\d?\b[-+\d/.:TZ APM]*$/],
];

/**
 * Whether the line that would be the header holds names, or is a row like those below it. One name above a column of
 * numbers, dates or codes settles that it holds names. With only words everywhere, there may be no telling, unless
 * the columns' names are `declared`.
 */
export function firstLineOf({ header, rows }: Header, markers: string[] = [], declared: string[] = []): FirstLine {
  if (declared.length === header.fields.length) {
    const names = new Set(declared.map((name) => name.toLowerCase()));
    if (header.fields.every((field) => names.has(field.trim().toLowerCase()))) return 'names';
    return firstLineOf({ header, rows, doubt: false }, markers) === 'names' ? 'names' : 'row';
  }
  const isValue = (text: string): boolean => ![NOT_AVAILABLE, NULL_ESCAPE, '', ...markers].includes(text);
  const others = rows.filter(({ fields }) => fields.join() !== header.fields.join());
  const columns = header.fields
    .map((field, index) => ({
      first: field.trim(),
      below: others.map(({ fields }) => fields[index]?.trim() ?? '').filter(isValue),
    }))
    .filter(({ first }) => isValue(first));
  const shaped = columns.flatMap((column) => {
    const look = usualLook(column.below);
    return look === undefined ? [] : [{ ...column, look }];
  });
  if (shaped.some(({ first, look }) => lookOf(first) !== look)) return 'names';
  const numbers = shaped.filter(({ look }) => look === 'number');
  if (
    numbers.some(({ first, below }) => isYear(first) && !below.some(isYear)) &&
    numbers.every(({ first }) => isYear(first))
  )
    return 'names';
  if (countsColumns(header.fields)) return 'unsure';
  if (shaped.length > 0) return 'row';
  if (rows.length === 0) return columns.some(({ first }) => isPlainValue(first)) ? 'row' : 'unsure';
  return columns.some(({ first, below }) => below.filter((text) => text === first).length > 1) ? 'row' : 'unsure';
}

/** As pandas names columns that have no names, and as months or hours head a pivot table. */
export function countsColumns(fields: string[]): boolean {
  const last = fields.slice(1).map((field) => (/^\d+$/.test(field) ? Number(field) : Number.NaN));
  const [first = Number.NaN] = last;
  if (first > 1 || !last.every((number, index) => number === first + index)) return false;
  return (
    fields[0] === '' ||
    (fields[0] === '0' && first === 1) ||
    (last.length >= 3 && lookOf(fields[0] ?? '') === undefined)
  );
}

/** A code, such as `A-1001`, looks like those with the same letters. Words have no look. */
function lookOf(text: string): string | undefined {
  if (text.length > 200) return undefined;
  const [look] = LOOKS.find(([, pattern]) => pattern.test(text)) ?? [];
  return look ?? (/\d/.test(text) ? text.replaceAll(/\d+/g, '0') : undefined);
}

function usualLook(values: string[]): string | undefined {
  const looks = values.map(lookOf);
  return [...new Set(looks)].find((look) => looks.filter((one) => one === look).length >= MOST * looks.length);
}

const isYear = (text: string): boolean => /^(19|20)\d\d$/.test(text);
const isPlainValue = (text: string): boolean => !isYear(text) && LOOKS.some(([look]) => look === lookOf(text));
