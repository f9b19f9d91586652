import { join, sql, type Engine, type Sql } from '#engine';
import { AS_WRITTEN, type DataType, type Field } from '#model';
import { columnAt } from '../types/engine-type.js';
import { STORAGE_NOTE, storageOfFile } from './file-storage.js';
import { readFooter } from './footer.js';
import { tableOf } from './relation.js';
import { inspectFiles } from './stored-file.js';
import { writeParquet, type Writing } from './write-parquet.js';

/** All that a table's reader learns from a Parquet file, but for its rows. */
export interface FileShape extends Required<Pick<Writing, 'notes' | 'blank'>> {
  fields: Field[];
}

/** A Parquet file apart from any table: its own fields, with no partition and no index. */
export interface LoneFile extends FileShape {
  rows: number;
  bytes: number;
  /** Its dates are corrected as they are read, and would be again in a file with the same notes. */
  hasLegacyCalendar: boolean;
  /** All rows, or the `first` ones, as a `Table` gives them. `address` counts them from 0. */
  relation(first?: number): Sql;
}

export async function openLoneFile(engine: Engine, location: string): Promise<LoneFile> {
  const [stored] = await inspectFiles(engine, [{ path: '', location }], () => location, AS_WRITTEN);
  const { layout, rows, bytes, blank } = stored!;
  const { fields } = layout;
  const files = [{ ...stored!, partition: new Map() }];
  const table = tableOf({ pin: { format: 'parquet', uri: location }, columns: fields, stored: fields, files });
  const notes = (await readFooter(location, location)).metadata.key_value_metadata ?? [];
  const storage = { key: STORAGE_NOTE, value: JSON.stringify(await storageOfFile(stored!)) };
  return {
    fields,
    blank,
    notes: [...notes.filter(({ key }) => key !== STORAGE_NOTE), storage],
    rows,
    bytes,
    hasLegacyCalendar: layout.calendar !== undefined,
    relation: (first = rows) =>
      table.relation({
        address: true,
        ...(first < rows && { files: [], spans: [{ file: table.files[0]!, first: 0, rows: first }] }),
      }),
  };
}

/**
 * Writes the columns `c0`, `c1`, … of `rows`, which follows `from`. Not every type can be written as it was read, so
 * whoever needs the same shape and values reads the file back.
 */
export function writeLoneFile(
  engine: Engine,
  rows: Sql,
  { fields, notes, blank }: FileShape,
  path: string,
  { small = false } = {},
): Promise<void> {
  const outputs = fields.map(({ type }, index) => sql`${asWritten(columnAt(index), type)} as ${columnAt(index)}`);
  const options = [
    ...(small ? [sql`compression zstd`] : []),
    ...(fields.some(({ type }) => type.kind === 'timestamp' && type.wide) ? [sql`write_timestamp_as_int96 true`] : []),
  ];
  return writeParquet(engine, sql`select ${join(outputs)} from ${rows}`, fields, path, { options, notes, blank });
}

/** A column as `writeLoneFile` hands it to DuckDB. It fails on a value that cannot be written. */
export function asWritten(value: Sql, type: DataType): Sql {
  if (type.kind === 'null') return sql`null::integer`;
  if (type.kind !== 'timestamp') return value;
  if (type.wide) return sql`make_timestamp_ns(${value}::bigint)`;
  return type.unit === 'ms' ? sql`${value}::timestamp_ms` : value;
}
