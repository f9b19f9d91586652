import escapeStringRegexp from 'escape-string-regexp';
import { DriftlineError } from '#model';
import { lineBreaksIn, type CsvFile } from './text.js';

export interface CsvRecord {
  /** Where it starts, from 1. */
  line: number;
  fields: string[];
}

export interface Dialect {
  delimiter: string;
  /** Every delimiter is followed by a space, which is then no part of the value. */
  spaced?: boolean;
}

/** The start of a record in a text. */
export interface Cursor {
  text: string;
  at: number;
  line: number;
  /** No more text follows. Otherwise the text ends with a line. */
  isLast: boolean;
}

/**
 * Gives a function that takes the record at a cursor, or nothing if a quoted value goes on in the text that follows.
 * It reads what DuckDB 2.0.0 cannot be trusted with: DuckDB rejects mixed line endings, drops spaces beside quotes,
 * joins `"a" "b"` into one value, and lets a row end in a surplus field.
 */
export function recordReader(
  { label, options }: CsvFile,
  { delimiter, spaced }: Dialect,
): (cursor: Cursor) => CsvRecord | undefined {
  const padding = new RegExp(`[^\\S${escapeStringRegexp(delimiter)}\\r\\n]*`, 'y');
  const bare = new RegExp(`[^${escapeStringRegexp(delimiter)}\\r\\n]*`, 'y');
  return (cursor) => {
    const { text, line } = cursor;
    const fields: string[] = [];
    let { at } = cursor;
    let breaks = 1;
    do {
      const start = spaced ? endOf(padding, text, at) : at;
      if (text[start] === '"' && options.quote !== 'none') {
        at = text.indexOf('"', start + 1) + 1;
        while (at > 0 && text[at] === '"') at = text.indexOf('"', at + 1) + 1;
        if (at === 0 && !cursor.isLast) return undefined;
        if (at === 0 || endOf(bare, text, at) > at) throw badQuote(label, line);
        const quoted = text.slice(start + 1, at - 1);
        breaks += lineBreaksIn(quoted);
        fields.push(quoted.replaceAll('""', '"'));
      } else fields.push(text.slice(start, (at = endOf(bare, text, start))));
    } while (text[at++] === delimiter);
    cursor.at = text.startsWith('\r\n', at - 1) ? at + 1 : at;
    cursor.line += breaks;
    return { line, fields };
  };
}

export function isBlank({ fields }: CsvRecord): boolean {
  return fields.every((field) => field.trim() === '');
}

/** Where a sticky pattern that starts at `at` ends, or 0 if it does not match. */
export function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : 0;
}

function badQuote(label: string, line: number): DriftlineError {
  const message =
    `A quoted value at line ${line} of ${label} is not closed where its field ends. Close it and double the quotes ` +
    'inside it, or add #quote=none to the path if quotes are ordinary characters in this file.';
  return new DriftlineError('invalid_csv', message);
}
