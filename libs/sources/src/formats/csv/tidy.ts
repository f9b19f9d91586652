import { DriftlineError } from '#model';
import type { CsvLayout } from './layout.js';
import { isBlank, recordReader, type CsvRecord, type Cursor } from './records.js';
import { quickAdder, skimmer } from './skim.js';
import { addValue, NULL_ESCAPE, type Survey } from './survey.js';
import { textOf, type CsvFile } from './text.js';

export interface LaidOutFile extends CsvFile {
  layout: CsvLayout;
  partition: ReadonlyMap<string, string | null>;
}

/** Whole rows, each with a field for every column and a line feed at its end. */
export interface TidyRows {
  text: string;
  rows: number;
  /** Some value holds a line break. */
  hasBreaks: boolean;
}

/** The table that a file's rows are to join. */
export interface Target {
  delimiter: string;
  columns: ReadonlyMap<string, Survey>;
}

const MAX_ROW_MIB = 128;

/** Checks and surveys a file's rows, and gives them in the target's form. Most already have it, and pass as they are. */
export async function* tidyRows(file: LaidOutFile, target: Target, maySkim: boolean): AsyncGenerator<TidyRows> {
  const { layout } = file;
  const names = [...target.columns.keys()];
  const isInForm =
    layout.delimiter === target.delimiter &&
    !layout.spaced &&
    layout.names.every((name, index) => name === names[index]);
  const own = [...target.columns.values()].slice(0, layout.names.length);
  const skim = maySkim && isInForm ? skimmer(file, layout.delimiter, own) : undefined;
  const [read, fieldsOf] = [recordReader(file, layout), fieldWriter(file, target, maySkim)];
  const cursor: Cursor = { text: '', at: 0, line: 1, isLast: false };
  /** The fields of the columns that the file lacks, once its first row has been written. */
  let ending: string | undefined;

  function take(): TidyRows {
    const taken = { text: '', rows: 0, hasBreaks: false };
    while (cursor.at < cursor.text.length) {
      if (skim && ending !== undefined) {
        const { at, line } = cursor;
        skim(cursor);
        const rows = cursor.text.slice(at, cursor.at);
        taken.text += ending === '\n' && !rows.includes('\r') ? rows : rows.split(/\r\n?|\n/).join(ending);
        taken.rows += cursor.line - line;
        if (cursor.at === cursor.text.length) break;
      }
      const { at } = cursor;
      const record = read(cursor);
      if (!record) break;
      requireShort(cursor.text.slice(at, cursor.at), record.line, file);
      if (record.line <= layout.headerLine || isBlank(record)) continue;
      const fields = fieldsOf(record);
      const row = fields.join(target.delimiter);
      ending ??= `${['', ...fields.slice(own.length)].join(target.delimiter)}\n`;
      taken.text += `${row}\n`;
      taken.rows++;
      taken.hasBreaks ||= /[\r\n]/.test(row);
    }
    return taken;
  }

  let [rest, enough] = ['', 0];
  for await (const piece of textOf(file)) {
    // A long row is tried again only when twice as much of it has come.
    if ((rest += piece).length <= enough) continue;
    const fed = rest.lastIndexOf('\n') + 1;
    // A carriage return at the very end may be half of a line's ending.
    const lines = fed + rest.slice(fed, -1).lastIndexOf('\r') + 1;
    Object.assign(cursor, { text: rest.slice(0, lines), at: 0 });
    yield take();
    rest = rest.slice(cursor.at);
    requireShort(rest, cursor.line, file);
    enough = Math.min(2 * rest.length, MAX_ROW_MIB * 2 ** 20);
  }
  Object.assign(cursor, { text: rest, at: 0, isLast: true });
  yield take();
}

function requireShort(row: string, line: number, { label }: CsvFile): void {
  const most = MAX_ROW_MIB * 2 ** 20;
  if (3 * row.length <= most || Buffer.byteLength(row) <= most) return;
  const message = `The row at line ${line} of ${label} is over ${MAX_ROW_MIB} MiB. Look there for a quote that is not closed, or use Parquet.`;
  throw new DriftlineError('limit_exceeded', message);
}

/** Checks and surveys a record, and gives its fields in the table's order, quoted. */
function fieldWriter(
  { label, layout, partition, options }: LaidOutFile,
  { columns }: Target,
  maySkim: boolean,
): (record: CsvRecord) => string[] {
  const places = new Map(layout.names.map((name, index) => [name, index]));
  const markers = options.null && new Set(options.null);
  const sources = [...columns].map(([name, survey]) => ({
    add: maySkim ? quickAdder(survey, label) : (field: string, line: number) => addValue(survey, field, line, label),
    place: places.get(name),
    constant: partition.get(name) ?? '',
  }));
  return ({ line, fields }) => {
    if (!layout.widths.includes(fields.length)) {
      const message =
        `The row at line ${line} of ${label} has ${fields.length} field${fields.length === 1 ? '' : 's'}, but ` +
        `${layout.hasHeader ? `the header at line ${layout.headerLine}` : 'the first row'} has ${layout.names.length}. Correct the row, quoting any value that holds the delimiter, ` +
        'or add #header=LINE or #delimiter=CHARACTER to the path if those were misjudged.';
      throw new DriftlineError('invalid_csv', message);
    }
    const stray = fields.findIndex((field, index) => !layout.names[index] && field.trim() !== '');
    if (stray >= 0) {
      const message =
        `Field ${stray + 1} at line ${line} of ${label} has a value, but no name in the header at line ` +
        `${layout.headerLine}. Name the column or correct the row, or add #header=LINE to the path if the header is another line.`;
      throw new DriftlineError('invalid_csv', message);
    }
    return sources.map(({ add, place, constant }) => {
      const field = place === undefined ? constant : (fields[place] ?? '');
      if (field === '' || field === NULL_ESCAPE || markers?.has(field.trim())) return NULL_ESCAPE;
      add(field, line);
      return `"${field.includes('"') ? field.replaceAll('"', '""') : field}"`;
    });
  };
}
