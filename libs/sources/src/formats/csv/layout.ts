import { DriftlineError, type Problem } from '#model';
import { countsColumns, firstLineOf, type FirstLine } from './first-line.js';
import { findHeader, type Header } from './header.js';
import { isBlank, recordReader, type CsvRecord, type Dialect } from './records.js';
import { textOf, wrongEncoding, type CsvFile } from './text.js';

/** How one file is laid out. */
export interface CsvLayout extends Dialect {
  /** The last line that holds no row. */
  headerLine: number;
  hasHeader: boolean;
  /** By position. A column with the name `''` must hold nothing. */
  names: string[];
  /** The numbers of fields that a row may have. */
  widths: number[];
  warnings: Problem[];
}

interface Candidate extends Header {
  delimiter: string;
}

const HEAD_CHARACTERS = 2 ** 20;
const SAMPLE_RECORDS = 200;
const SAMPLE_CHARACTERS = 8192;
/** What pandas and R leave unnamed: their row labels. */
const UNNAMED_FIRST = '(unnamed)';

/**
 * Finds each file's delimiter and header from its start. Every row is later held to what is found. An empty file has no
 * layout. A file with no header takes the names of one that has, as the pieces of a split file do.
 */
export async function layoutsOf(files: CsvFile[], signal?: AbortSignal): Promise<(CsvLayout | undefined)[]> {
  const starts: (Start | undefined)[] = [];
  for (const file of files) {
    signal?.throwIfAborted();
    starts.push(await startOf(file));
  }
  if (files[0] && !starts.some(Boolean)) throw noHeader(files[0]);
  const named = starts.find((start) => start?.first === 'names')?.headed();
  const someLack = starts.some((start) => start?.first === 'row');
  return starts.map((start) => {
    if (!start) return undefined;
    const { first, fields, headed, headless } = start;
    const repeatsNames = fields.some((field) => field !== '' && named?.names.includes(field.trim()));
    const isRow = first === 'row' || (first === 'unsure' && someLack && !repeatsNames);
    return isRow ? headless(named?.names.length === fields.length ? named.names : undefined) : headed();
  });
}

/** The two ways to lay a file out, of which its first line suggests one. It keeps no sample, since files may be many. */
interface Start {
  first: FirstLine;
  fields: string[];
  headed: () => CsvLayout;
  headless: (names?: string[]) => CsvLayout;
}

async function startOf(file: CsvFile): Promise<Start | undefined> {
  const head = await headOf(file);
  if (head.length < HEAD_CHARACTERS && head.trim() === '') return undefined;
  const best = candidateOf(head, file);
  const { header: given, null: markers, names, encoding = 'utf-8' } = file.options;
  if (best.header.fields.some((field) => field.includes('\0')))
    throw wrongEncoding(file.label, best.header.line, encoding);
  const first = given === undefined ? firstLineOf(best, markers, names) : given === 'none' ? 'row' : 'names';
  const doubt = best.doubt || (first === 'unsure' && countsColumns(best.header.fields));
  const shape = shapeOf({ ...best, doubt });
  return {
    first,
    fields: shape.header.fields,
    headed: headedLayout.bind(null, shape, file),
    headless: headlessLayout.bind(null, shape, file),
  };
}

function candidateOf(head: string, file: CsvFile): Candidate {
  const [, declared] = /^"?sep=(.)"?[,;\t]*[\r\n]/i.exec(head) ?? [];
  const given = file.options.delimiter ?? declared;
  const usual = /\.tsv(\.gz)?$/i.test(file.path) ? '\t' : ',';
  const candidates: Candidate[] = [];
  let fault: DriftlineError | undefined;
  for (const delimiter of given ? [given] : new Set([usual, ',', ';', '\t', '|'])) {
    const sample = sampleOf(head, file, delimiter);
    const records = sample.records.filter((record) => !isBlank(record) && !(declared && record.line === 1));
    const header =
      file.options.header === 'none' ? findHeader(records, records[0]?.line) : findHeader(records, file.options.header);
    if (header) candidates.push({ ...header, delimiter });
    else fault ??= sample.fault;
  }
  const best = bestOf(candidates, file);
  if (best) return best;
  throw fault ?? noHeader(file);
}

function noHeader({ label, options }: CsvFile): DriftlineError {
  const where = typeof options.header === 'number' ? ` at line ${options.header}` : '';
  return new DriftlineError(
    'invalid_csv',
    `${label} has no header${where}. Put the column names in a line above the rows.`,
  );
}

async function headOf(file: CsvFile): Promise<string> {
  let head = '';
  if (file.bytes === 0) return head;
  for await (const piece of textOf(file)) if ((head += piece).length >= HEAD_CHARACTERS) break;
  return head;
}

/** A fault ends the sample. It may only mean that this is not the file's delimiter, or that the head is cut. */
function sampleOf(head: string, file: CsvFile, delimiter: string): { records: CsvRecord[]; fault?: DriftlineError } {
  const read = recordReader(file, { delimiter });
  const cursor = { text: head, at: 0, line: 1, isLast: true };
  const enough = SAMPLE_RECORDS + (Number(file.options.header) || 0);
  const records: CsvRecord[] = [];
  let isFilled = false;
  try {
    while (cursor.at < head.length) {
      const record = read(cursor)!;
      if (isFilled && records.length > enough && cursor.at > SAMPLE_CHARACTERS) return { records };
      records.push(record);
      isFilled ||= !isBlank(record);
    }
  } catch (fault) {
    if (!(fault instanceof DriftlineError)) throw fault;
    return { records, fault };
  }
  if (head.length < HEAD_CHARACTERS) return { records };
  const message = `The header of ${file.label} does not end within its first MiB. Check that it is a CSV file.`;
  return { records: records.slice(0, -1), fault: new DriftlineError('limit_exceeded', message) };
}

/** The delimiter that splits the header, and most rows into as many fields. */
function bestOf(candidates: Candidate[], { label }: CsvFile): Candidate | undefined {
  const width = ({ header }: Candidate): number => header.fields.length;
  const fitting = (one: Candidate): number => one.rows.filter(({ fields }) => fields.length === width(one)).length;
  const order = (a: Candidate, b: Candidate): number =>
    Math.sign(fitting(b)) - Math.sign(fitting(a)) || width(b) - width(a) || fitting(b) - fitting(a);
  const [best, next] = candidates.filter((candidate) => width(candidate) > 1).sort(order);
  if (!best || !next || order(best, next) !== 0) return best ?? candidates[0];
  const [one, other] = [best, next].map(({ delimiter }) => (delimiter === '\t' ? 'tab' : delimiter));
  const message = `Both "${one}" and "${other}" split ${label} evenly. Add #delimiter=${one} or #delimiter=${other} to its path.`;
  throw new DriftlineError('ambiguous_csv', message);
}

/** What a layout needs of a sample. */
interface Shape extends Required<Dialect> {
  header: CsvRecord;
  doubt: boolean;
  fillsFirstField: boolean;
  rowWidths: number[];
}

function shapeOf({ delimiter, header, rows, doubt }: Candidate): Shape {
  // Some writers put no space before a quoted value, so a row need not have one after every delimiter.
  const spaced =
    spacesOf(header).length > 0 &&
    !spacesOf(header).includes(false) &&
    spacesOf(rows.find((row) => spacesOf(row).length > 0) ?? header).includes(true);
  const fillsFirstField = rows.some(({ fields }) => fields[0] !== '');
  const rowWidths = [...new Set(rows.map(({ fields }) => fields.length))];
  return { delimiter, spaced, header, doubt, fillsFirstField, rowWidths };
}

function headlessLayout({ delimiter, spaced, header }: Shape, { options }: CsvFile, given?: string[]): CsvLayout {
  const declared = options.names?.length === header.fields.length ? options.names : undefined;
  const names = given ?? declared ?? header.fields.map((_, index) => `column${index + 1}`);
  const message =
    'The first line of a CSV file looks like a row, and was read as one, so its columns go by their order. ' +
    'Add #header=none to the path to confirm that, or #header=1 if the line holds names.';
  return {
    delimiter,
    spaced,
    headerLine: header.line - 1,
    hasHeader: false,
    names,
    widths: [names.length],
    warnings: options.header === 'none' || declared ? [] : [{ code: 'header_assumed', message }],
  };
}

function headedLayout(shape: Shape, { label }: CsvFile): CsvLayout {
  const { delimiter, spaced, header, doubt, fillsFirstField, rowWidths } = shape;
  const names = header.fields.map((field) =>
    field
      .trim()
      .replaceAll(/\r\n?/g, '\n')
      .replace(spaced ? /^"(.*)"$/s : /^()$/, '$1'),
  );
  if (names[0] === '' && fillsFirstField) names[0] = UNNAMED_FIRST;
  const places = new Map<string, number>();
  for (const [index, name] of names.entries()) {
    if (name !== '' && places.has(name)) {
      const message = `Fields ${places.get(name)} and ${index + 1} of the header at line ${header.line} of ${label} are both "${name}". Rename one.`;
      throw new DriftlineError('duplicate_column', message);
    }
    places.set(name, index + 1);
  }
  // An empty surplus field in only some rows is what an unquoted delimiter leaves behind.
  const [shared = 0, ...others] = rowWidths;
  const named = names.findLastIndex((name) => name !== '') + 1;
  const widths = [names.length, named, ...(others.length === 0 && shared > named ? [shared] : [])];
  const message = `Line ${header.line} of ${label} was taken as its header. Add #header=LINE or #header=none to the path to confirm or change that.`;
  return {
    delimiter,
    spaced,
    headerLine: header.line,
    hasHeader: true,
    names,
    widths,
    warnings: doubt ? [{ code: 'header_assumed', message }] : [],
  };
}

/** For each field that follows a delimiter and is not empty: whether it begins with a space. */
function spacesOf({ fields }: CsvRecord): boolean[] {
  return fields
    .slice(1)
    .filter(Boolean)
    .map((field) => field.startsWith(' '));
}
