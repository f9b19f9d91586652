import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join as joinPath } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { after, exactPath, join, literal, readParquet, sql, type Engine, type Sql } from '#engine';
import { DriftlineError, messageOf } from '#model';
import { columnAt } from '../../types/engine-type.js';
import type { DataFile } from '../../table.js';
import { NULL_ESCAPE, type Survey } from './survey.js';
import { tidyRows, type LaidOutFile } from './tidy.js';

export interface Loaded {
  /**
   * The rows with a column for each of `values`, which see the fields as the columns of `texts`, and with their
   * `file_row_number`. DuckDB parses and converts them once, when a query first needs them.
   */
  parsed: (values: Sql[]) => Sql;
  files: DataFile[];
}

const MIN_LINE_BYTES = 2 ** 21;
const CELLS_PER_ROW_GROUP = 2_000_000;

/** Reads every row once, into the surveys and one scratch CSV file. Later queries never touch the user's files. */
export async function loadRows(
  engine: Engine,
  files: LaidOutFile[],
  columns: ReadonlyMap<string, Survey>,
  maySkim: boolean,
): Promise<Loaded> {
  const scratch = joinPath(engine.scratchFolder, randomUUID());
  const delimiter = [';', '\t', '|'].find((usual) => usual === files[0]?.layout.delimiter) ?? ',';
  const counted: DataFile[] = [];
  let [longest, hasBreaks] = [0, false];
  async function* texts(): AsyncGenerator<Buffer | string> {
    // A header keeps DuckDB from taking the start of the first value for a byte-order mark.
    yield `${Array.from(columns, () => 'name').join(delimiter)}\n`;
    for (const file of files) {
      let rows = 0;
      for await (const tidy of tidyRows(file, { delimiter, columns }, maySkim)) {
        const bytes = Buffer.from(tidy.text);
        rows += tidy.rows;
        longest = Math.max(longest, bytes.length);
        hasBreaks ||= tidy.hasBreaks;
        yield bytes;
      }
      counted.push({ path: file.path, location: file.location, bytes: file.bytes, rows });
    }
  }
  try {
    await pipeline(texts, createWriteStream(`${scratch}.csv`, { highWaterMark: 2 ** 22 }), { signal: engine.signal });
  } catch (error) {
    engine.signal?.throwIfAborted();
    throw error;
  }

  const types = Array.from(columns, (_, index) => sql`${columnAt(index)}: 'varchar'`);
  const lineBytes = longest + MIN_LINE_BYTES;
  // To read in parallel DuckDB guesses where rows start, which a line break in a value can mislead.
  const fields = sql`read_csv(${exactPath(`${scratch}.csv`)}, columns = {${join(types)}}, auto_detect = false,
    header = true, delim = ${literal(delimiter)}, quote = '"', escape = '"', new_line = '\\n',
    nullstr = ['', ${literal(NULL_ESCAPE)}], hive_partitioning = false, parallel = ${hasBreaks ? sql`false` : sql`true`},
    max_line_size = ${literal(lineBytes)}, buffer_size = ${literal(2 * (lineBytes + MIN_LINE_BYTES))})`;
  const groupRows = Math.min(122_880, Math.ceil(CELLS_PER_ROW_GROUP / columns.size));
  const scans = new Map<string, Sql>();

  function parsed(values: Sql[]): Sql {
    const selected = join(values.map((value, index) => sql`${value} as ${columnAt(index)}`));
    const { text } = selected.compile();
    if (scans.has(text)) return scans.get(text)!;
    const path = `${scratch}-${scans.size}.parquet`;
    const copy = sql`copy (select ${selected} from ${fields} texts) to ${literal(path)}
      (format parquet, compression uncompressed, dictionary_size_limit 0, row_group_size ${literal(groupRows)})`;
    let written: Promise<unknown> | undefined;
    async function write(): Promise<void> {
      written ??= engine.begin(copy).then((end) => end());
      await written.catch((error: unknown) => {
        throw messageOf(error).startsWith('Conversion Error') ? unconvertible(files) : error;
      });
    }
    scans.set(text, sql`${readParquet([path], [sql`file_row_number = true`])}${after(write)}`);
    return scans.get(text)!;
  }
  return { parsed, files: counted };
}

/** DuckDB's own message quotes the whole row, in which values may be masked. */
function unconvertible(files: LaidOutFile[]): DriftlineError {
  const where = `${files[0]?.label}${files.length > 1 ? ' or a file beside it' : ''}`;
  const message = `A value in ${where} cannot be converted to its column's type.`;
  return new DriftlineError('invalid_csv', message);
}
