import { groupBy } from '#model';
import type { CsvRecord } from './records.js';

export interface Header {
  header: CsvRecord;
  /** The sampled records below it. */
  rows: CsvRecord[];
  /** Another line could be the header too. */
  doubt: boolean;
}

/** Picks the header among records that are not blank: the one at `line`, or else the first that is no title or note. */
export function findHeader(records: CsvRecord[], line?: number): Header | undefined {
  const at = (index: number, doubt = false): Header | undefined => {
    const header = records[index];
    return header && { header, rows: records.slice(index + 1), doubt };
  };
  if (line !== undefined) return at(records.findIndex((record) => record.line === line));
  const [first, second] = records;
  if (!first || !second) return at(0);

  const width = usualWidth(records);
  if (width === 1) {
    const doubt = second.line > first.line + 1 && !holdsValues(second);
    return doubt && records.length > 2 && records.slice(2).every(holdsValues) ? at(1) : at(0, doubt);
  }
  const index = records.findIndex((record) => spanOf(record) >= width && !isComment(record, records, width));
  const [previous, header] = [records[index - 1], records[index]];
  if (!previous || !header) return at(0);

  // Skipping a true header would turn a row into names, and hide that the rows below it are ragged.
  const [above, below] = [records.slice(0, index), records.slice(index + 1)];
  const gapAbove = header.line > previous.line + 1;
  const onlyTitles = above.every((record) => spanOf(record) === 1 || record.fields[0]?.startsWith('#'));
  if (holdsValues(header)) return onlyTitles && gapAbove ? at(index, true) : at(0);
  const namesValues = below.length > 0 && below.every(holdsValues);
  if (onlyTitles) return at(index, !gapAbove && !namesValues);
  return gapAbove || namesValues ? at(index, !namesValues) : at(0);
}

/** How many fields a full record has, without the trailing ones that no record of the usual length fills. */
function usualWidth(records: CsvRecord[]): number {
  const groups = [...groupBy(records, ({ fields }) => fields.length)];
  const [[commonest, usual] = [1, []]] = groups.sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || b - a);
  // Many lines of notes may stand above a short table, so the last record's length wins if another shares it.
  const last = records.at(-1)?.fields.length;
  const longer = groups.find(([length, group]) => length === last && length > commonest && group.length > 1);
  return Math.max(...(longer?.[1] ?? usual).map(spanOf));
}

function spanOf({ fields }: CsvRecord): number {
  return fields.findLastIndex((field) => field.trim() !== '') + 1;
}

/** A line of prose that happens to hold as many delimiters as a row. A header may begin with `#` too. */
function isComment(record: CsvRecord, records: CsvRecord[], width: number): boolean {
  const next = records[records.indexOf(record) + 1];
  if (!/^# \S/.test(record.fields[0] ?? '') || !next) return false;
  return spanOf(record) > width || (!holdsValues(next) && records.slice(-1).every(holdsValues));
}

/** Whether a field is a number or a date, as names seldom are. */
function holdsValues({ fields }: CsvRecord): boolean {
  return fields.some((field) => /^\s*-?\d[\d\s.,:/-]*$/.test(field));
}
