import type { TablePin } from '#model';
import { databaseSource } from '../../database/database-source.js';
import { serverSource } from '../../database/server-url.js';
import { listedTables } from '../../database/table-name.js';
import type { Source } from '../../source.js';
import { POSTGRES_SCHEMA, postgresTables } from './postgres-catalog.js';
import type { PostgresPin } from './postgres-download.js';
import { withPostgresRanges } from './postgres-ranges.js';
import { isPostgresUrl, withPostgres } from './postgres-session.js';
import { describePostgres } from './postgres-survey.js';
import { extractPostgres, pinPostgres } from './postgres-table.js';

export const postgres: Source<PostgresPin> = {
  ...databaseSource(extractPostgres, 'in PostgreSQL'),
  format: 'postgres',
  pin: pinPostgres,
  describe: describePostgres,
  withRanges: withPostgresRanges,
  tellsRows: ({ stamp }) => stamp !== undefined,
  ...serverSource(isPostgresUrl, async (engine, reference) => {
    const tables = (await withPostgres(engine, reference, postgresTables)).filter(({ isPart }) => !isPart);
    return listedTables(reference, tables, POSTGRES_SCHEMA);
  }),
};

export const isPostgresPin = (pin: TablePin): pin is PostgresPin => pin.format === postgres.format;
