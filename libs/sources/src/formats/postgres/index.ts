import { databaseSource } from '../../database/database-source.js';
import { catalogTables } from '../../database/table-name.js';
import type { Source } from '../../source.js';
import { POSTGRES_SCHEMA, postgresTables } from './postgres-catalog.js';
import type { PostgresPin } from './postgres-download.js';
import { isPostgresUrl, splitUrl, useCredentials, withPostgres } from './postgres-session.js';
import { describePostgres } from './postgres-survey.js';
import { extractPostgres, pinPostgres } from './postgres-table.js';

export const postgres: Source<PostgresPin> = {
  ...databaseSource(extractPostgres, 'in PostgreSQL'),
  format: 'postgres',
  pin: pinPostgres,
  describe: describePostgres,
  tellsRows: ({ stamp }) => stamp !== undefined,
  server: { owns: isPostgresUrl, useCredentials },
  catalog: {
    isAt: (reference) => isPostgresUrl(reference) && splitUrl(reference).tableName === undefined,
    split(reference) {
      const { url, tableName } = splitUrl(reference);
      return Promise.resolve(isPostgresUrl(reference) ? { database: url, tableName } : undefined);
    },
    async tables(engine, reference) {
      const tables = (await withPostgres(engine, reference, postgresTables)).filter(({ isPart }) => !isPart);
      return catalogTables(reference, tables, POSTGRES_SCHEMA);
    },
  },
};
