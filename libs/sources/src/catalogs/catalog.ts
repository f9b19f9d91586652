import type { CredentialProvider } from '#storage';

/** What a catalog may give as a table's folder: a whole path or a URL. */
export const LOCATION = /^(\/|[a-z][a-z\d+.-]+:\/)[^\0]*$/i;

/** A server that names tables. A schema's name has a part for each level. */
export interface Catalog {
  /** Asks the server every time. */
  loadTable(schema: string[], table: string, signal?: AbortSignal): Promise<CatalogEntry>;
  /** The schemas directly in `parent`, which is empty for the catalog itself, by their own names. */
  schemas(parent: string[], signal?: AbortSignal): Promise<string[]>;
  /** Throws `table_not_found` where there is no such schema. */
  tables(schema: string[], signal?: AbortSignal): Promise<string[]>;
}

/** What a catalog says of a table now. It is never stored. */
export interface CatalogEntry {
  /** A `Source`'s. */
  format: string;
  /** The table's folder. */
  location: string;
  /** Where the catalog holds the table's metadata: its JSON with every digit, and the file that has the same. */
  metadata?: { text: string; location?: string };
  /** Where the catalog decides which commits stand: those that may not be in the table's log yet. */
  tail?: CommitTail;
  /** For a table of plain files: its pin's `options`. */
  options?: object;
  /** For `location`, and any other folder of the table. A folder that is not here is read with the environment's. */
  credentials?: { folder: string; provide: CredentialProvider }[];
}

export interface CommitTail {
  /** No later version stands. Absent where the catalog has ratified nothing yet. */
  latest?: number;
  /** `file` is the name of a staged commit. */
  commits: { version: number; file: string; bytes: number }[];
}
