import { pipeline, Readable } from 'node:stream';
import { TextDecoder } from 'node:util';
import { createGunzip } from 'node:zlib';
import { codeOf, DriftlineError, messageOf } from '#model';
import { streamObject } from '#storage';
import type { CsvOptions } from './csv-pin.js';

export interface CsvFile {
  /** As the table names it. A snapshot's `location` has no extension. */
  path: string;
  location: string;
  bytes: number;
  /** What to call it in a message. */
  label: string;
  options: CsvOptions;
}

/** V8 asks the system for fresh memory for each longer string. */
const PIECE_BYTES = 2 ** 15;

/** A file's text in pieces, without a byte-order mark. */
export async function* textOf({ path, location, label, options }: CsvFile): AsyncGenerator<string> {
  const decoder = decoderFor(options.encoding ?? 'utf-8');
  const stored = streamObject(location);
  // A failure of the pipeline surfaces where its last stream is read.
  const bytes = /\.gz$/i.test(path) ? pipeline(Readable.from(stored), createGunzip(), () => {}) : stored;
  let line = 1;
  let chunk: Buffer = Buffer.alloc(0);
  try {
    for await (const read of bytes as AsyncIterable<Buffer>) {
      for (let start = 0; start < read.length; start += PIECE_BYTES) {
        chunk = read.subarray(start, start + PIECE_BYTES);
        const text = decoder.decode(chunk, { stream: true });
        for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) line++;
        yield text;
      }
    }
    chunk = Buffer.alloc(0);
    yield decoder.decode();
  } catch (cause) {
    if (codeOf(cause)?.startsWith('Z_')) {
      const message = `${label} is not a whole gzip file (${messageOf(cause)}). Write it again.`;
      throw new DriftlineError('corrupt_file', message, { cause });
    }
    if (codeOf(cause) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw cause;
    const [readable = ''] = chunk.toString().split('\uFFFD');
    throw wrongEncoding(label, line + lineBreaksIn(readable), decoder.encoding, cause);
  }
}

export function lineBreaksIn(text: string): number {
  return text.match(/\r\n?|\n/g)?.length ?? 0;
}

export function wrongEncoding(label: string, line: number, encoding: string, cause?: unknown): DriftlineError {
  const message =
    `Line ${line} of ${label} is not ${encoding.toUpperCase()} text. Save the file as UTF-8, or name its encoding ` +
    'after the path, as in #encoding=windows-1252 or #encoding=utf-16le.';
  return new DriftlineError('invalid_encoding', message, { cause });
}

function decoderFor(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding.replace(/^latin-/i, 'latin'), { fatal: true });
  } catch (cause) {
    const message = `"${encoding}" is not an encoding. Name one such as utf-8, utf-16le or windows-1252.`;
    throw new DriftlineError('invalid_reference', message, { cause });
  }
}
