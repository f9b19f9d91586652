import { DriftlineError } from '#model';
import { csv } from './formats/csv/index.js';
import { delta } from './formats/delta/index.js';
import { duckdb } from './formats/duckdb/index.js';
import { iceberg } from './formats/iceberg/index.js';
import { parquet } from './formats/parquet/index.js';
import { postgres } from './formats/postgres/index.js';
import { trino } from './formats/trino/index.js';
import type { Source } from './source.js';

// For the engine that runs in Trino.
export { trinoServerOf } from './formats/trino/trino-address.js';
export { trinoResult, type TrinoFailure } from './formats/trino/trino-client.js';
export { stampOf, trinoTable, type TrinoPin, type TrinoTable } from './formats/trino/trino-table.js';

/** Every format. A reference goes to the first that takes it. */
export const SOURCES: Source[] = [postgres, trino, csv, duckdb, delta, iceberg, parquet];

/** The source of a pin, or of a report's side. */
export function sourceOf({ format, uri }: { format: string; uri: string }): Source {
  const source = SOURCES.find((one) => one.format === format);
  if (source) return source;
  const message = `${uri} was recorded in the format "${format}", which this version cannot read. Upgrade Driftline.`;
  throw new DriftlineError('unsupported_table', message);
}

/** Whether the reference is no path, but a server's URL, which may hold credentials. */
export const namesServer = (reference: string): boolean => SOURCES.some(({ server }) => server?.owns(reference));

// For the engine of the same name.
export { isPostgresPin } from './formats/postgres/index.js';
export { isPostgresView } from './formats/postgres/postgres-catalog.js';
export type { PostgresPin } from './formats/postgres/postgres-download.js';
export type { PostgresResult, PostgresSession } from './formats/postgres/postgres-session.js';
export { withSnapshot } from './formats/postgres/postgres-snapshot.js';
export { fixSpelling } from './formats/postgres/postgres-spelling.js';
export { surveyPostgres, type SurveyedColumn, type SurveyedTable } from './formats/postgres/postgres-survey.js';
