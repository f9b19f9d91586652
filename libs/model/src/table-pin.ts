import { z } from 'zod';

export const PinnedFile = z.object({
  /** As the table names it: relative to its folder and with `/`. For a table that is one file, that file's name. */
  path: z.string(),
  /** Where the bytes are: in the table itself or, once copied, in the snapshot store. */
  location: z.string(),
  bytes: z.int(),
  /** Changes whenever the object is written again: a modification time or an ETag. */
  stamp: z.string(),
});
export type PinnedFile = z.infer<typeof PinnedFile>;

/** What a reference such as `orders.csv#dates=dmy` settles about a CSV table. */
export const CsvOptions = z
  .strictObject({
    dates: z.enum(['dmy', 'mdy']),
    decimal: z.enum(['point', 'comma']),
    delimiter: z.string().regex(/^[^"\r\n]$/),
    /** The header's line, from 1. */
    header: z.union([z.int().positive(), z.literal('none')]),
    /** What stands for NULL in any column. */
    null: z.array(z.string().min(1)),
    quote: z.literal('none'),
    encoding: z.string().min(1),
  })
  .partial();
export type CsvOptions = z.infer<typeof CsvOptions>;

/** One state of a table, as plain data. The history stores pins, so this shape may only grow. */
export const TablePin = z.discriminatedUnion('format', [
  z.object({ format: z.literal('parquet'), uri: z.string(), files: z.array(PinnedFile) }),
  z.object({ format: z.literal('csv'), uri: z.string(), files: z.array(PinnedFile), options: CsvOptions.optional() }),
  z.object({
    format: z.literal('delta'),
    uri: z.string(),
    tableId: z.string(),
    version: z.int(),
    /** Set for a copy: the log files, data files and deletion vectors that the version is read from. */
    files: z.array(PinnedFile).optional(),
  }),
  z.object({
    format: z.literal('duckdb'),
    uri: z.string(),
    file: z.string(),
    /** The name under which the file is attached, where the reference gives one. */
    catalog: z.string().optional(),
    schema: z.string(),
    table: z.string(),
    isView: z.boolean(),
    /** The database file and any write-ahead log, as they were pinned. */
    sources: z.array(PinnedFile),
    /** Set for a copy: the one Parquet file that holds the rows. */
    files: z.array(PinnedFile).optional(),
  }),
  z.object({
    format: z.literal('postgres'),
    uri: z.string(),
    /** The database, with no password. */
    url: z.string(),
    schema: z.string(),
    table: z.string(),
    /** Changes whenever the rows do. Taken only for scheduled pipelines. */
    stamp: z.string().optional(),
    /** Set for a copy: the one Parquet file that holds the rows. */
    files: z.array(PinnedFile).optional(),
  }),
]);
export type TablePin = z.infer<typeof TablePin>;
