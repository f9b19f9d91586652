import { isKnownFloat, knownValues } from './known-values.js';
import { endOf, escaped, type Cursor } from './records.js';
import { addValue, NULL_ESCAPE, type Survey } from './survey.js';
import type { CsvFile } from './text.js';

/** The most rows that pass before the patterns are fitted to the surveys again. */
const MOST_ROWS_UNFITTED = 16_384;

/**
 * Gives a function that moves a cursor past the rows that DuckDB reads rightly as they stand, and surveys them. Such a
 * row is one line that is not blank, with a field for each survey, quotes only around whole values, and none of the
 * user's NULL markers. A value is taken out of the text only if it may be news to its survey.
 */
export function skimmer({ label, options }: CsvFile, delimiter: string, surveys: Survey[]): (cursor: Cursor) => void {
  const between = escaped(delimiter);
  const mayQuote = options.quote !== 'none';
  const markers = options.null?.map((marker) => escaped(marker.replaceAll('"', '""'))).join('|');
  const space = `[^\\S${between}\\r\\n]*`;
  const unmarked = markers ? `(?!(?:${space}(?:${markers})${space}|"\\s*(?:${markers})\\s*")[${between}\\r\\n])` : '';
  const patterns = new Map<string, RegExp>();
  function fieldOf(index: number, bare: string, quoted: string): RegExp {
    const filled = index === 0 ? `(?=[${between}" ]*[^\\s${between}"])` : '';
    const end = index < surveys.length - 1 ? between : '(?:\\n|\\r\\n?)';
    const source = `${filled}${unmarked}(?:${bare}${mayQuote ? `|"(?:${quoted})"` : ''})${end}`;
    if (!patterns.has(source)) patterns.set(source, new RegExp(source, 'y'));
    return patterns.get(source)!;
  }
  const any = surveys.map((_, index) => fieldOf(index, `[^${between}"\\r\\n]*`, '[^"\\r\\n]*(?:""[^"\\r\\n]*){0,999}'));
  const knownOf = (survey: Survey, index: number): RegExp =>
    survey.readings.length === 0
      ? any[index]!
      : fieldOf(index, `${knownValues(survey, delimiter)}|\\\\N|`, `${knownValues(survey)}|`);
  let known = any;
  let [rows, fitAt] = [0, 0];

  return (cursor) => {
    const { text } = cursor;
    for (; ; cursor.line++, rows++) {
      if (rows === fitAt) {
        known = surveys.map(knownOf);
        fitAt = nextFit(rows);
      }
      let { at } = cursor;
      for (let index = 0; index < known.length; index++) {
        const start = at;
        if ((at = endOf(known[index]!, text, start)) > 0) continue;
        if ((at = endOf(any[index]!, text, start)) === 0) return;
        const end = text[at - 2] === '\r' && at - 2 >= start ? at - 2 : at - 1;
        const field = text[start] === '"' ? text.slice(start + 1, end - 1) : text.slice(start, end);
        // A doubled quote is left as it is: with one or two, the value is text.
        const survey = surveys[index]!;
        if (field !== NULL_ESCAPE && !isKnownFloat(survey, field)) addValue(survey, field, cursor.line, label);
      }
      cursor.at = at;
    }
  };
}

/** `addValue` for one survey, at less cost for the values that are no news to it. */
export function quickAdder(survey: Survey, label: string): (field: string, line: number) => void {
  let known: RegExp | undefined;
  let [added, fitAt] = [0, 1];
  return (field, line) => {
    if (known?.test(field) || isKnownFloat(survey, field)) return;
    addValue(survey, field, line, label);
    if (++added < fitAt) return;
    known = new RegExp(`^(?:${knownValues(survey)})$`);
    fitAt = nextFit(added);
  };
}

const nextFit = (rows: number): number => rows + Math.min(rows + 1, MOST_ROWS_UNFITTED);
