import type { FileMetaData } from 'hyparquet';
import { parquetMetadata } from 'hyparquet/src/metadata.js';
import { checkedFooter, DriftlineError, TRAILER_BYTES } from '#model';
import { readRange, statObject } from '#storage';

export interface Footer {
  /** Shared with other readers, so never to be changed. */
  metadata: FileMetaData;
  /** The size of the whole file. */
  bytes: number;
  stamp: string;
  /** Summed over the row groups, since a footer's own total can be wrong. */
  rows: number;
}

const FIRST_READ_BYTES = 16 * 1024;
const MAX_KEPT_BYTES = 2 ** 20;

/** Reads and checks a Parquet file's footer. Errors call the file `label`. */
export async function readFooter(location: string, label: string): Promise<Footer> {
  const info = await statObject(location);
  if (!info) throw dataFileMissing(label);
  const { bytes, stamp } = info;
  const readTail = (length: number): Promise<Buffer> => readRange(location, Math.max(0, bytes - length), length);

  const first = await readTail(FIRST_READ_BYTES);
  const tail = async (length: number): Promise<Buffer> =>
    length > Math.max(first.length, TRAILER_BYTES) ? readTail(length) : first.subarray(-length);
  const metadata = await checkedFooter(label, bytes, tail, parse);
  return { metadata, bytes, stamp, rows: metadata.row_groups.reduce((sum, group) => sum + Number(group.num_rows), 0) };
}

/** What follows a Parquet file's last page. */
export async function encodeFooter(metadata: FileMetaData): Promise<Buffer> {
  const { ByteWriter } = await import('hyparquet-writer/src/bytewriter.js');
  const { writeMetadata } = await import('hyparquet-writer/src/metadata.js');
  const footer = new ByteWriter();
  writeMetadata(footer, metadata);
  return Buffer.concat([new Uint8Array(footer.getBuffer()), Buffer.from('PAR1')]);
}

export function dataFileMissing(label: string, cause?: unknown): DriftlineError {
  const message = `The data file ${label} is missing. It was deleted or vacuumed: restore it, or use a later version.`;
  return new DriftlineError('data_file_missing', message, { cause });
}

/** A diff comes back to its two files' footers, and a large file's takes 20 ms to decode. */
let recent: { footer: Buffer; metadata: FileMetaData }[] = [];

/** By default a text's bound would lose a byte order mark at its start. */
const text = new TextDecoder('utf-8', { ignoreBOM: true });
const PARSERS = { stringFromBytes: (bytes: Uint8Array): string => text.decode(bytes) };

function parse(footer: Buffer): FileMetaData {
  const known = recent.find((one) => one.footer.equals(footer));
  if (known) return known.metadata;
  const metadata = parquetMetadata(new Uint8Array(footer), { geoparquet: false, parsers: PARSERS });
  if (footer.length <= MAX_KEPT_BYTES) recent = [{ footer, metadata }, ...recent.slice(0, 1)];
  return metadata;
}
