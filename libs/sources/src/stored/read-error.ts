import { corruptFile, DriftlineError, messageOf } from '#model';
import { fileLabel } from '../folder/file-label.js';
import { dataFileMissing } from './footer.js';
import type { DataFile, Table } from '../table.js';

interface Suspects {
  files: DataFile[];
  labelOf(path: string): string;
}

const MISSING = /No files found|No such file/i;
const UNSUPPORTED = /encoding is only supported|Unsupported (page encoding|compression codec)/i;
const CORRUPT =
  /TProtocolException|know what type|Invalid string encoding|not valid UTF8|decompress|GZIP|Out of buffer|parquet|corrupt|dictionary|page|bit.?(width|pack)|varint|magic bytes|Map keys/i;
const FILES_NAMED = 3;

/** A DuckDB error from decoding these tables' files, as an error that names the user's file. Any other, as it is. */
export function readError(tables: Table[], error: unknown): unknown {
  return decodingError(
    tables.map(({ pin, files }) => ({ files, labelOf: (path) => fileLabel(pin, path) })),
    error,
  );
}

export function decodingError(suspects: Suspects[], error: unknown): unknown {
  if (error instanceof DriftlineError) return error;
  // What follows a blank line is the query's text, which names every file. A quoted value may be a masked one.
  const [text = ''] = messageOf(error)
    .replace(/value ".*" is not valid/s, 'a value is not valid')
    .split('\n\n');
  if (!/^(IO|Invalid|Invalid Input|Not implemented|Serialization) Error|^Error: |TProtocolException/.test(text)) {
    return error;
  }

  const files = suspects.flatMap((table) =>
    table.files.map((file) => ({ source: file.source ?? file.location, label: table.labelOf(file.path) })),
  );
  const named = files.find(({ source }) => text.includes(`"${source}"`) || text.includes(`'${source}'`));
  const reason = (named ? text.replaceAll(named.source, named.label) : text).replace(/^[\w ]*Error: /, '');
  const label = named?.label ?? oneOf([...new Set(files.map((file) => file.label))]);
  const withoutPaths = reason.replaceAll(/"[^"]*"|\B'[^']*'/g, '');
  if (MISSING.test(withoutPaths)) return named ? dataFileMissing(label, error) : error;
  if (UNSUPPORTED.test(withoutPaths)) {
    const message = `${label} cannot be decoded: ${reason}. Write it with another encoding or compression.`;
    return new DriftlineError('unsupported_parquet', message, { cause: error });
  }
  return named || CORRUPT.test(withoutPaths) ? corruptFile(label, reason.replace(/\.?\s*$/, ''), error) : error;
}

function oneOf(labels: string[]): string {
  const more = labels.length > FILES_NAMED ? ` or one of ${labels.length - FILES_NAMED} more` : '';
  return labels.slice(0, FILES_NAMED).join(' or ') + more;
}
