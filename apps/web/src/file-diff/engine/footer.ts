import { tableFromIPC } from '@uwdata/flechette';
import type { FileMetaData } from 'hyparquet';
import { parquetMetadata } from 'hyparquet/src/metadata.js';
import { AS_WRITTEN, corruptFile, DriftlineError, encryptedFile, messageOf, parquetFields } from '#model';
import { blankColumns, COUNTER_TYPE, isNested, namedRangeOf, pandasIndex, requireWholeChunks } from '#model';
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
  spans: Span[];
  /** The last column, where that is not stored. */
  counter?: Counter;
}

type Span = Record<'elements' | 'chunks', [start: number, end: number]>;

/** The footer's length and the closing magic. */
const TRAILER_BYTES = 8;

/** Reads and checks the footer, and nothing else. */
export async function openFile(content: File): Promise<ParquetFile> {
  const { name: uri, size: bytes } = content;
  const metadata = await readFooter(content);
  requireWholeChunks(metadata, bytes, uri);
  const arrow = arrowFields(metadata);
  const fields = parquetFields(withDurations(metadata.schema, arrow), uri, AS_WRITTEN);
  if (fields.length === 0) {
    throw new DriftlineError('unsupported_parquet', `${uri} has no columns. Check the step that wrote it.`);
  }
  const groups = metadata.row_groups;
  const stored = spansOf(metadata, fields.length);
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

export async function bytesOf(part: Blob, uri: string): Promise<Uint8Array> {
  try {
    return new Uint8Array(await part.arrayBuffer());
  } catch (cause) {
    const message = `${uri} cannot be read: it is a folder, or it changed or moved after it was chosen. Choose the file again.`;
    throw new DriftlineError('unreadable_file', message, { cause });
  }
}

async function readFooter(file: File): Promise<FileMetaData> {
  const { name, size } = file;
  const trailer = await bytesOf(file.slice(-TRAILER_BYTES), name);
  const magic = String.fromCharCode(...trailer.subarray(-4));
  if (magic === 'PARE') throw encryptedFile(name);
  if (magic !== 'PAR1' || size < 12) throw corruptFile(name, size ? 'it has no footer' : 'it is empty');
  const footerBytes = new DataView(trailer.buffer).getUint32(0, true) + TRAILER_BYTES;
  if (footerBytes > size - 4) throw corruptFile(name, 'its footer is longer than the file');
  const footer = await bytesOf(file.slice(-footerBytes), name);
  try {
    return parquetMetadata(footer, { geoparquet: false });
  } catch (cause) {
    throw corruptFile(name, `its footer cannot be decoded (${messageOf(cause)})`, cause);
  }
}

function spansOf({ schema }: FileMetaData, columns: number): Span[] {
  let [element, chunk] = [1, 0];
  return Array.from({ length: columns }, () => {
    const [firstElement, firstChunk] = [element, chunk];
    for (let open = 1; open > 0; open--) {
      const children = schema[element++]!.num_children ?? 0;
      open += children;
      if (children === 0) chunk++;
    }
    return { elements: [firstElement, element], chunks: [firstChunk, chunk] };
  });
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
