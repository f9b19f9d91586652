import type { FileMetaData } from 'hyparquet';
import { parquetMetadata } from 'hyparquet/src/metadata.js';
import { corruptFile, DriftlineError, encryptedFile, messageOf, requireWholeChunks } from '#model';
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
/** The footer's length and the closing magic. */
export const TRAILER_BYTES = 8;

/** Reads and checks a Parquet file's footer. Errors call the file `label`. */
export async function readFooter(location: string, label: string): Promise<Footer> {
  const info = await statObject(location);
  if (!info) throw dataFileMissing(label);
  const { bytes, stamp } = info;
  const readTail = (length: number): Promise<Buffer> => readRange(location, Math.max(0, bytes - length), length);

  let tail = await readTail(FIRST_READ_BYTES);
  const magic = tail.subarray(-4).toString('latin1');
  if (magic === 'PARE') throw encryptedFile(label);
  if (magic !== 'PAR1' || tail.length < 12) throw corruptFile(label, bytes ? 'it has no footer' : 'it is empty');
  const footerBytes = tail.readUInt32LE(tail.length - TRAILER_BYTES) + TRAILER_BYTES;
  if (footerBytes > bytes - 4) throw corruptFile(label, 'its footer is longer than the file');
  if (footerBytes > tail.length) tail = await readTail(footerBytes);

  const metadata = parse(tail.subarray(-footerBytes), label);
  requireWholeChunks(metadata, bytes, label);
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

function parse(footer: Buffer, label: string): FileMetaData {
  const known = recent.find((one) => one.footer.equals(footer));
  if (known) return known.metadata;
  try {
    const metadata = parquetMetadata(new Uint8Array(footer), { geoparquet: false });
    if (footer.length <= MAX_KEPT_BYTES) recent = [{ footer, metadata }, ...recent.slice(0, 1)];
    return metadata;
  } catch (cause) {
    throw corruptFile(label, `its footer cannot be decoded (${messageOf(cause)})`, cause);
  }
}
