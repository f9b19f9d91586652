import { codeOf, DriftlineError } from '#model';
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

const MAX_ROW_MIB = 128;

/**
 * Every record, blank ones too, in batches; those before a fault are given before it is thrown. DuckDB 2.0.0 cannot
 * do this part: it rejects mixed line endings, drops spaces beside quotes, and lets a row end in a surplus field.
 */
export async function* recordsOf(
  text: AsyncIterable<string> | Iterable<string>,
  { label, options }: CsvFile,
  { delimiter, spaced = false }: Dialect,
): AsyncGenerator<CsvRecord[]> {
  const { parse } = await import('csv-parse');
  const quoted = options.quote !== 'none';
  const parser = parse({
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    quote: quoted && '"',
    ltrim: spaced,
    raw: true,
    relax_quotes: true,
    relax_column_count: true,
    max_record_size: MAX_ROW_MIB * 2 ** 20,
  });
  let line = 1;
  let batch: CsvRecord[] = [];
  let fault: unknown;
  parser.on('error', (error) => (fault ??= error));
  parser.on('data', ({ record: fields, raw }: { record: string[]; raw: string }) => {
    const hasQuotes = quoted && raw.includes('"');
    if (hasQuotes && fields.some((field) => closesEarly(field, raw))) fault ??= badQuote(label, line);
    if (fault) return;
    batch.push({ line, fields });
    line += 1 + (hasQuotes ? lineBreaksIn(fields.join(',')) : 0);
  });
  function* take(): Generator<CsvRecord[]> {
    const taken = batch;
    batch = [];
    yield taken;
    if (codeOf(fault) === 'CSV_MAX_RECORD_SIZE') {
      const message = `The row at line ${line} of ${label} is over ${MAX_ROW_MIB} MiB. Look there for a quote that is not closed, or use Parquet.`;
      throw new DriftlineError('limit_exceeded', message);
    }
    // The parser's own messages quote values, which may be masked.
    if (fault) throw badQuote(label, line);
  }
  for await (const piece of text) {
    await new Promise((done) => parser.write(piece, done));
    await new Promise(setImmediate);
    yield* take();
  }
  await new Promise((done) => parser.once('close', done).end());
  yield* take();
}

export function isBlank({ fields }: CsvRecord): boolean {
  return fields.every((field) => field.trim() === '');
}

/** `relax_quotes` admits `5" nail`, but would also let an unclosed quote swallow the rows up to the next quote. */
function closesEarly(field: string, raw: string): boolean {
  return field.startsWith('"') && !raw.includes(`"${field.replaceAll('"', '""')}"`);
}

function badQuote(label: string, line: number): DriftlineError {
  const message =
    `A quoted value at line ${line} of ${label} is not closed where its field ends. Close it and double the quotes ` +
    'inside it, or add #quote=none to the path if quotes are ordinary characters in this file.';
  return new DriftlineError('invalid_csv', message);
}
