import escapeStringRegexp from 'escape-string-regexp';
import { knownFloats, type FloatEnd } from './known-floats.js';
import { knownValues } from './known-values.js';
import { endOf, type Cursor } from './records.js';
import { addValue, NULL_ESCAPE, type Survey } from './survey.js';
import type { CsvFile } from './text.js';

/** The most rows that pass before the patterns are fitted to the surveys again. */
const MOST_ROWS_UNFITTED = 16_384;
/** One pattern for several fields is quicker, but tries every way to match the first ones when the last fails. */
const FIELDS_AT_ONCE = 6;

/** How to pass a column's field, with the delimiter or line ending after it. */
interface Step {
  survey: Survey;
  any: RegExp;
  known: RegExp;
  floats?: FloatEnd;
  /** Passes the known fields from this column to the column `last`. */
  leap?: { known: RegExp; last: number };
}

/**
 * Gives a function that moves a cursor past the rows that DuckDB reads rightly as they stand, and surveys them. Such a
 * row is one line that is not blank, with a field for each survey, quotes only around whole values, and none of the
 * user's NULL markers. A value is taken out of the text only if it may be news to its survey.
 */
export function skimmer(file: CsvFile, delimiter: string, surveys: Survey[]): (cursor: Cursor) => void {
  const fit = stepFitter(file, delimiter, surveys);
  let steps: Step[] = [];
  let [rows, fitAt] = [0, 0];

  return (cursor) => {
    const { text } = cursor;
    for (; ; cursor.line++, rows++) {
      if (rows === fitAt) [steps, fitAt] = [fit(), nextFit(rows)];
      let { at } = cursor;
      for (let index = 0; index < steps.length; index++) {
        const { survey, any, known, floats, leap } = steps[index]!;
        const start = at;
        if (leap && (at = endOf(leap.known, text, start)) > 0) {
          index = leap.last;
          continue;
        }
        if (floats && (at = floats(text, start)) > 0 && text[at++] === (steps[index + 1] ? delimiter : '\n')) continue;
        if ((at = endOf(known, text, start)) > 0) continue;
        if ((at = endOf(any, text, start)) === 0) return;
        const end = text[at - 2] === '\r' && at - 2 >= start ? at - 2 : at - 1;
        // A doubled quote is left as it is: with one or two, the value is text.
        const field = text[start] === '"' ? text.slice(start + 1, end - 1) : text.slice(start, end);
        if (field !== NULL_ESCAPE && floats?.(field, 0) !== field.length)
          addValue(survey, field, cursor.line, file.label);
      }
      cursor.at = at;
    }
  };
}

/** Gives a function that makes the steps for what the surveys know by then. */
function stepFitter({ options }: CsvFile, delimiter: string, surveys: Survey[]): () => Step[] {
  const between = escapeStringRegexp(delimiter);
  const markers = options.null?.map((marker) => escapeStringRegexp(marker.replaceAll('"', '""'))).join('|');
  const space = `[^\\S${between}\\r\\n]*`;
  const unmarked = markers ? `(?!(?:${space}(?:${markers})${space}|"\\s*(?:${markers})\\s*")[${between}\\r\\n])` : '';
  function fieldOf(index: number, bare: string, quoted: string): string {
    const filled = index === 0 ? `(?=[${between}" ]*[^\\s${between}"])` : '';
    const end = index < surveys.length - 1 ? between : '(?:\\n|\\r\\n?)';
    return `${filled}${unmarked}(?:${bare}${options.quote === 'none' ? '' : `|"(?:${quoted})"`})${end}`;
  }
  const patterns = new Map<string, RegExp>();
  const compiled = (source: string): RegExp =>
    patterns.get(source) ?? patterns.set(source, new RegExp(source, 'y')).get(source)!;

  return () => {
    const steps = surveys.map((survey, index): Step => {
      const any = fieldOf(index, `[^${between}"\\r\\n]*`, '[^"\\r\\n]*(?:""[^"\\r\\n]*){0,999}');
      const known = fieldOf(index, `${knownValues(survey, delimiter)}|\\\\N|`, `${knownValues(survey)}|`);
      const floats = options.null?.some((marker) => /\d[.,]\d/.test(marker))
        ? undefined
        : knownFloats(survey, delimiter);
      return { survey, any: compiled(any), known: compiled(survey.readings.length > 0 ? known : any), floats };
    });
    for (let first = 0; first < steps.length; first++) {
      const ahead = steps.slice(first, first + FIELDS_AT_ONCE);
      const leapt = ahead.filter((_, at) => !ahead.slice(0, at + 1).some(({ floats }) => floats));
      if (leapt.length < 2) continue;
      const known = compiled(leapt.map((step) => step.known.source).join(''));
      steps[first]!.leap = { known, last: (first += leapt.length - 1) };
    }
    return steps;
  };
}

/** `addValue` for one survey, at less cost for the values that are no news to it. */
export function quickAdder(survey: Survey, label: string): (field: string, line: number) => void {
  let known: RegExp | undefined;
  let floats: FloatEnd | undefined;
  let [added, fitAt] = [0, 1];
  return (field, line) => {
    if (floats?.(field, 0) === field.length || known?.test(field)) return;
    addValue(survey, field, line, label);
    if (++added < fitAt) return;
    [known, floats, fitAt] = [new RegExp(`^(?:${knownValues(survey)})$`), knownFloats(survey), nextFit(added)];
  };
}

const nextFit = (rows: number): number => rows + Math.min(rows + 1, MOST_ROWS_UNFITTED);
