import { posix } from 'node:path';
import { readRange, type ListedObject } from '#storage';

/** `other` is a format of tables that is not read. `note` holds no rows. `unknown` may be either. */
export type FileKind = 'parquet' | 'csv' | 'other' | 'note' | 'unknown';

const PARQUET_NAME = /\.(parquet|parq|pq)$/i;
export const CSV_NAME = /\.[ct]sv(\.gz)?$/i;
const OTHER_FORMAT =
  /\.(orc|avro|jsonl|ndjson|arrow|feather|parquet|[ct]sv)(\.(gz|zstd?|bz2|xz|lz4|snappy|deflate|br|zip))?$/i;
/** As Spark, Hive, Redshift and Snowflake number the parts of a table. */
const PART_NAME = /^(part-|\d{6}_\d|\d{4}_part_|data_\d+_\d+_\d)/;
const NOTE_EXTENSION =
  /\.(md|rst|html?|pdf|png|jpe?g|svg|ya?ml|toml|ini|sql|py|r|sh|ipynb|log|crc|md5|sha\d+|metadata|manifest|lock|done)$|_\$folder\$$/i;
const NOTE_NAME =
  /^(readme|licen[cs]e|notes?|changelog|success|(.*[-_.])?(manifest|schema|metadata)|datapackage|(md5|sha\d+)sums)(\.(txt|json))?$|^thumbs\.db$/i;

/** Whether a file of this name is a table by itself. */
export function isTableFile(name: string): boolean {
  return CSV_NAME.test(name) || PARQUET_NAME.test(name);
}

/** Hive and others write Parquet files with no extension. One that is cut short still begins with the magic. */
export async function kindOfFile({ path, location }: Pick<ListedObject, 'path' | 'location'>): Promise<FileKind> {
  const name = posix.basename(path);
  if (PARQUET_NAME.test(name)) return 'parquet';
  if (CSV_NAME.test(name)) return 'csv';
  const magic = (await readRange(location, 0, 4)).toString('latin1');
  if (/^PAR[1E]$/.test(magic)) return 'parquet';
  if (magic === '' || NOTE_EXTENSION.test(name) || NOTE_NAME.test(name)) return 'note';
  return OTHER_FORMAT.test(name) || PART_NAME.test(name) ? 'other' : 'unknown';
}
