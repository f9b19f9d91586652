import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join as joinPath } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { exactPath, join, literal, readParquet, sql, type Engine, type Sql } from '#engine';
import { DriftlineError } from '#model';
import { removeObject } from '#storage';
import { columnAt } from '../../types/engine-type.js';
import type { DataFile } from '../../table.js';
import type { CsvLayout } from './layout.js';
import { isBlank, recordsOf, type CsvRecord } from './records.js';
import { addValue, NULL_ESCAPE, type Survey } from './survey.js';
import { textOf, type CsvFile } from './text.js';

export interface LaidOutFile extends CsvFile {
  layout: CsvLayout;
  partition: ReadonlyMap<string, string | null>;
}

export interface Loaded {
  /** The columns as text, with `part`, the file's index, and `row_index` within that file. */
  texts: Sql;
  files: DataFile[];
}

const MIN_LINE_BYTES = 2 ** 21;
const CELLS_PER_ROW_GROUP = 2_000_000;

/** Reads every row once, into the surveys and a scratch Parquet file. Later queries never touch the user's files. */
export async function loadRows(
  engine: Engine,
  files: LaidOutFile[],
  columns: ReadonlyMap<string, Survey>,
): Promise<Loaded> {
  const scratch = joinPath(engine.scratchFolder, randomUUID());
  const counted: DataFile[] = [];
  let longest = 0;
  async function* lines(): AsyncGenerator<string> {
    for (const [part, file] of files.entries()) {
      const lineOf = rowWriter(file, columns);
      let rows = 0;
      for await (const batch of recordsOf(textOf(file), file, file.layout)) {
        let text = '';
        for (const record of batch) {
          if (record.line <= file.layout.headerLine || isBlank(record)) continue;
          const line = `${part},${rows++}${lineOf(record)}\n`;
          longest = Math.max(longest, line.length * 3 > MIN_LINE_BYTES ? Buffer.byteLength(line) : 0);
          text += line;
        }
        yield text;
      }
      counted.push({ path: file.path, location: file.location, bytes: file.bytes, rows });
    }
  }
  try {
    await pipeline(lines, createWriteStream(`${scratch}.csv`), { signal: engine.signal });
    const types = Array.from(columns, (_, index) => sql`${columnAt(index)}: 'varchar'`);
    const lineBytes = longest + MIN_LINE_BYTES;
    await engine.run(sql`
      copy (
        from read_csv(${exactPath(`${scratch}.csv`)}, columns = {part: 'integer', row_index: 'bigint', ${join(types)}},
          auto_detect = false, header = false, delim = ',', quote = '"', escape = '"', new_line = '\\n',
          hive_partitioning = false, max_line_size = ${literal(lineBytes)}, buffer_size = ${literal(2 * lineBytes)})
      ) to ${literal(`${scratch}.parquet`)}
      (format parquet, row_group_size ${literal(Math.min(122_880, Math.ceil(CELLS_PER_ROW_GROUP / columns.size)))})`);
  } catch (error) {
    engine.signal?.throwIfAborted();
    throw error;
  } finally {
    await removeObject(`${scratch}.csv`);
  }
  return { texts: readParquet([`${scratch}.parquet`]), files: counted };
}

/** Checks and surveys a record, and gives its fields in the table's order, each after a comma. */
function rowWriter(
  { label, layout, partition, options }: LaidOutFile,
  columns: ReadonlyMap<string, Survey>,
): (record: CsvRecord) => string {
  const places = new Map(layout.names.map((name, index) => [name, index]));
  const markers = options.null && new Set(options.null);
  const sources = [...columns].map(([name, survey]) => ({
    survey,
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
    let text = '';
    for (const { survey, place, constant } of sources) {
      const written = place === undefined ? constant : (fields[place] ?? '');
      const field = written === NULL_ESCAPE || markers?.has(written.trim()) ? '' : written;
      if (field !== '') addValue(survey, field, line, label);
      text += field === '' ? ',' : `,"${field.includes('"') ? field.replaceAll('"', '""') : field}"`;
    }
    return text;
  };
}
