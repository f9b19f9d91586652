import { basename } from 'node:path';
import pLimit from 'p-limit';
import { DriftlineError, type PinnedFile, type TablePin } from '#model';
import { isFolder, statObject } from '#storage';
import { CSV_NAME, kindOfFile, type FileKind } from './file-kind.js';
import { tableObjects } from './table-objects.js';
import { tableNotFound } from '../missing-table.js';

const OPEN_FILES = 16;
const AS_CSV = 'To read it as CSV, give its delimiter after the path of the table, as in #delimiter=tab.';
/** A name that a delimited text file may have, besides a CSV file's. */
const TEXT_NAME = /(^|\/)[^./]*(\.(txt|tab|psv|dat))?(\.gz)?$/i;

/** What people may take for a table, and what to do instead. */
const OTHER_FILES: [name: RegExp, advice: string][] = [
  [/\.(xls[xmb]?|ods)$/i, 'Save its sheet as "CSV UTF-8".'],
  [/\.(txt|tab|psv|dat)$/i, AS_CSV],
  [/\.(zstd?|bz2|xz|lz4|snappy|deflate|br|zip)$/i, 'Of compressed files, only gzipped CSV is read. Unpack it.'],
  [/\.(orc|avro|json|jsonl|ndjson|arrow|feather)$/i, 'Write it as Parquet.'],
];

/** Pins a file or folder. With `isText`, text files of any name are CSV. */
export async function pinFiles(uri: string, { isText = false } = {}): Promise<TablePin & Found> {
  const single = await statObject(uri);
  if (!single && !(await isFolder(uri))) throw tableNotFound(uri);
  const { format, files } = single
    ? await loneFile({ path: basename(uri), location: uri, bytes: single.bytes, stamp: single.stamp }, isText)
    : await folderFiles(uri, isText);
  return { format, uri, files };
}

interface Found {
  format: 'parquet' | 'csv';
  files: PinnedFile[];
}

async function loneFile(file: PinnedFile, isText: boolean): Promise<Found> {
  const kind = await kindOfFile(file);
  if (kind === 'parquet') return { format: kind, files: [file] };
  if (isText || CSV_NAME.test(file.path)) return { format: 'csv', files: [file] };
  const advice = adviceOn(file);
  if (advice === undefined) return { format: 'parquet', files: [file] };
  throw new DriftlineError('unsupported_table', `${file.location} is neither Parquet nor named as CSV. ${advice}`);
}

/** A file that may hold rows is read or is an error, since passing over it would hide them. */
async function folderFiles(uri: string, isText: boolean): Promise<Found> {
  const objects = await tableObjects(uri);
  const kinds = await pLimit(OPEN_FILES).map(objects, async (object): Promise<FileKind> => {
    const kind = await kindOfFile(object);
    return isText && (kind === 'other' || kind === 'unknown') && TEXT_NAME.test(object.path) ? 'csv' : kind;
  });
  const format = kinds.includes('parquet') ? 'parquet' : 'csv';
  const stray = objects.find(({ bytes }, index) => bytes > 0 && kinds[index] !== format && kinds[index] !== 'note');
  if (stray) {
    const advice = format === 'csv' ? (adviceOn(stray) ?? (TEXT_NAME.test(stray.path) ? AS_CSV : '')) : '';
    const message =
      `The folder ${uri} holds ${stray.path}, which is ${format === 'csv' ? 'neither Parquet nor named as CSV' : 'not Parquet like its other files'}. ` +
      `${advice && `${advice} `}If it is no part of the table, move it or begin its name with _. A folder of several tables needs --dataset.`;
    throw new DriftlineError('unsupported_table', message);
  }
  const files = objects.filter((_, index) => kinds[index] === format);
  if (files.length === 0) {
    const message = `The folder ${uri} holds no Parquet files and no CSV files. Check the path, and that the table has been written.`;
    throw new DriftlineError('table_not_found', message);
  }
  return { format, files: files.map(({ path, location, bytes, stamp }) => ({ path, location, bytes, stamp })) };
}

function adviceOn({ path }: PinnedFile): string | undefined {
  return OTHER_FILES.find(([name]) => name.test(path))?.[1];
}
