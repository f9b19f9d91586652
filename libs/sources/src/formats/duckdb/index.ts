import { resolve } from 'node:path';
import { databaseSource } from '../../database/database-source.js';
import { listedTables } from '../../database/table-name.js';
import type { Source } from '../../source.js';
import { DUCKDB_SCHEMA, duckdbTables, isDuckdbFile, withDuckdb } from './duckdb-file.js';
import { extractDuckdb, pinDuckdb, splitFile, type DuckdbPin } from './duckdb-table.js';

export const duckdb: Source<DuckdbPin> = {
  ...databaseSource(extractDuckdb, 'a view'),
  format: 'duckdb',
  pin: pinDuckdb,
  databases: {
    isAt: (reference) => isDuckdbFile(resolve(reference)),
    split: splitFile,
    tables: async (engine, reference) =>
      listedTables(reference, await withDuckdb(engine, { file: resolve(reference) }, duckdbTables), DUCKDB_SCHEMA),
  },
};
