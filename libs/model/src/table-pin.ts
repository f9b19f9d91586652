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

/** One state of a table, as plain data, to which each format adds fields. The history stores pins, so they only grow. */
export interface TablePin {
  format: string;
  uri: string;
  /** What the rows are read from. Plain files always have them, and other tables once they are copied. */
  files?: PinnedFile[];
  /** With `version`, where the source has versions. A table keeps its id when it is moved. */
  tableId?: string;
  version?: number;
  /** The table's name, where a database has it. */
  schema?: string;
  table?: string;
  /** What the reference says of how to read the files. */
  options?: object;
}
