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

const IN_QUOTES = 'Expected a whole number. Write the id of a snapshot in quotes, so that it is not rounded';

/** What follows `@v`. An id is given as its digits, since a number would round it, and ids have no order. */
export const VersionName = z.union([z.int({ error: IN_QUOTES }).nonnegative(), z.string().regex(/^-?\d+$/)]);
export type VersionName = z.infer<typeof VersionName>;

/** One state of a table, as plain data, to which each format adds fields. The history stores pins, so they only grow. */
export interface TablePin {
  format: string;
  uri: string;
  /** `catalog.schema.table`, where the table was named so. That catalog is asked again whenever the table is read. */
  name?: string;
  /** What the rows are read from. Plain files always have them, and other tables once they are copied. */
  files?: PinnedFile[];
  /** With `version`, where the source has versions. A table keeps its id when it is moved. */
  tableId?: string;
  /** Higher for a later version of one table, though not always by 1. It never changes, whatever the log forgets. */
  version?: number;
  /** What users call the version, where that is not `version`: the digits of an Iceberg snapshot's id. */
  versionId?: string;
  /** The table's name, where a database has it. */
  schema?: string;
  table?: string;
  /** What the reference says of how to read the files. */
  options?: object;
}
