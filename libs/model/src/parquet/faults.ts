import type { FileMetaData } from 'hyparquet';
import { DriftlineError, messageOf } from '../error.js';

/** The footer's length and the closing magic. */
export const TRAILER_BYTES = 8;

/**
 * Reads and checks the footer of a file of `bytes`. `tail` gives the file's last so many bytes, or all of a shorter file.
 * `decode` is the caller's, so that loading the model loads no Parquet library.
 */
export async function checkedFooter<Bytes extends Uint8Array>(
  label: string,
  bytes: number,
  tail: (length: number) => Promise<Bytes>,
  decode: (footer: Bytes) => FileMetaData,
): Promise<FileMetaData> {
  const trailer = Uint8Array.from(await tail(TRAILER_BYTES));
  const magic = String.fromCharCode(...trailer.subarray(-4));
  if (magic === 'PARE') throw encryptedFile(label);
  if (magic !== 'PAR1' || bytes < 12 || trailer.length < TRAILER_BYTES)
    throw corruptFile(label, bytes ? 'it has no footer' : 'it is empty');
  const footerBytes = new DataView(trailer.buffer).getUint32(0, true) + TRAILER_BYTES;
  if (footerBytes > bytes - 4) throw corruptFile(label, 'its footer is longer than the file');
  const footer = await tail(footerBytes);
  let metadata: FileMetaData;
  try {
    metadata = decode(footer);
  } catch (cause) {
    throw corruptFile(label, `its footer cannot be decoded (${messageOf(cause)})`, cause);
  }
  requireWholeChunks(metadata, bytes, label);
  return metadata;
}

/** Throws unless a file of `bytes` holds, unencrypted, every column chunk that its footer names. */
function requireWholeChunks(metadata: FileMetaData, bytes: number, label: string): void {
  for (const chunk of metadata.row_groups.flatMap((group) => group.columns)) {
    if (chunk.crypto_metadata) throw encryptedFile(label);
    if (!chunk.meta_data) throw corruptFile(label, 'its footer leaves a column out');
    const { dictionary_page_offset, data_page_offset, total_compressed_size } = chunk.meta_data;
    const start = dictionary_page_offset || data_page_offset;
    if (chunk.file_path || start + total_compressed_size > bytes) {
      throw corruptFile(label, 'its footer points to data that it does not hold');
    }
  }
}

export function corruptFile(label: string, reason: string, cause?: unknown): DriftlineError {
  const message = `${label} is not a sound Parquet file: ${reason}. Write it again, or restore it from a copy.`;
  return new DriftlineError('corrupt_file', message, { cause });
}

function encryptedFile(label: string): DriftlineError {
  return new DriftlineError('unsupported_parquet', `${label} is encrypted. Give Driftline a decrypted copy.`);
}
