import { tableFromIPC } from '@uwdata/flechette';
import type { FileMetaData } from 'hyparquet';
import { parquetMetadata } from 'hyparquet/src/metadata.js';
import {
  AS_WRITTEN,
  checkedFooter,
  corruptFile,
  DriftlineError,
  fieldSpans,
  parquetFields,
  type FieldSpan,
} from '#model';
import { blankColumns, COUNTER_TYPE, isNested, namedRangeOf, pandasIndex } from '#model';
import { storageOf, withDurations } from '#model';
import type { ArrowField, Counter, FieldStorage, GuessedField, Problem } from '#model';

/** What a file's footer tells, as plain data. */
export interface FileFacts {
  uri: string;
  bytes: number;
  rows: number;
  rowGroups: number;
  columns: GuessedField[];
  /** For each column: its values, counting each one inside a list, and their bytes before compression. */
  sizes: { values: number; bytes: number }[];
}

export interface ParquetFile extends FileFacts {
  content: Blob;
  metadata: FileMetaData;
  storage: FieldStorage[];
  warnings: Problem[];
  /** For each stored column: where it lies in the footer's schema, and in a row group's chunks. */
  spans: FieldSpan[];
  /** The last column, where that is not stored. */
  counter?: Counter;
}

/** Reads and checks the footer, and nothing else. */
export async function openFile(content: File): Promise<ParquetFile> {
  const { name: uri, size: bytes } = content;
  const tail = (length: number): Promise<Uint8Array> => bytesOf(content.slice(-length), uri);
  await refuseCsv(content);
  const metadata = await checkedFooter(uri, bytes, tail, (footer) => parquetMetadata(footer, { geoparquet: false }));
  const arrow = arrowFields(metadata);
  const fields = parquetFields(withDurations(metadata.schema, arrow), uri, AS_WRITTEN);
  if (fields.length === 0) {
    throw new DriftlineError('unsupported_parquet', `${uri} has no columns. Check the step that wrote it.`);
  }
  const groups = metadata.row_groups;
  const stored = fieldSpans(metadata.schema);
  if (groups.some((group) => group.columns.length !== stored.at(-1)?.chunks[1])) {
    throw corruptFile(uri, 'its row groups do not fit its schema');
  }
  const rows = sum(groups.map((group) => group.num_rows));
  const { counter, rowLabels, warnings } = pandasIndex(fields, rows, namedRangeOf(metadata));
  const blank = new Set(rows > 0 ? blankColumns(metadata) : []);
  const columns: GuessedField[] = fields
    .filter(({ name }) => name !== rowLabels)
    .map(({ name, type }) => ({
      name,
      type,
      blank: rows > 0 && (type.kind === 'null' || (blank.has(name) && !isNested(type))),
    }));
  const spans = stored.filter((_, index) => fields[index]?.name !== rowLabels);
  const sizes = spans.map(({ chunks }) => {
    const parts = groups.flatMap((group) => group.columns.slice(...chunks).map((chunk) => chunk.meta_data!));
    return {
      values: sum(parts.map((part) => part.num_values)),
      bytes: sum(parts.map((part) => part.total_uncompressed_size)),
    };
  });
  if (counter) columns.push({ name: counter.name, type: COUNTER_TYPE });
  const facts = { uri, bytes, rows, rowGroups: groups.length, columns, sizes };
  return { ...facts, content, metadata, storage: storageOf(fields, arrow, []), warnings, spans, counter };
}

/** By its name or its first line. A Parquet file may have any name. */
async function refuseCsv(file: File): Promise<void> {
  const start = new TextDecoder().decode(await bytesOf(file.slice(0, 4096), file.name));
  const isDelimited = /^(?![{[<])[^\0\n]*[,;\t|][^\0\n]*\n[^\0]*$/.test(start);
  if (/^PAR[1E]/.test(start) || !(isDelimited || /\.[ct]sv(\.gz)?$/i.test(file.name))) return;
  const message = `${file.name} is a CSV file, and this page compares only Parquet. Compare it with "driftline diff".`;
  throw new DriftlineError('unsupported_table', message);
}

export async function bytesOf(part: Blob, uri: string): Promise<Uint8Array> {
  try {
    return new Uint8Array(await part.arrayBuffer());
  } catch (cause) {
    const message = `${uri} cannot be read: it is a folder, or it changed or moved after it was chosen. Choose the file again.`;
    throw new DriftlineError('unreadable_file', message, { cause });
  }
}

function arrowFields({ key_value_metadata: notes = [] }: FileMetaData): ArrowField[] {
  const encoded = notes.find(({ key }) => key === 'ARROW:schema')?.value;
  if (encoded === undefined) return [];
  try {
    return tableFromIPC(Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))).schema.fields as ArrowField[];
  } catch {
    // Parquet's own schema is then all there is.
    return [];
  }
}

const sum = (counts: bigint[]): number => counts.reduce((total, count) => total + Number(count), 0);
