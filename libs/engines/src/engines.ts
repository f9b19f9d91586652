import type { Engine } from '#engine';
import type { DiffOptions } from '#model';
import type { Connection } from '#query';
import { duckdb } from './duckdb/engine.js';
import type { QueryEngine } from './query-engine.js';
import { spark } from './spark/engine.js';

const ENGINES: Record<QueryEngine['name'], QueryEngine> = { duckdb, spark };

export const PASSING_FAULTS: string[] = Object.values(ENGINES).flatMap(({ passingFaults }) => passingFaults);

/** The engine that a table's options or a node's settings choose. */
export function engineFor({ engine = 'duckdb' }: Pick<DiffOptions, 'engine'>): QueryEngine {
  return ENGINES[engine];
}

export function withConnection<T>(
  local: Engine,
  options: Pick<DiffOptions, 'engine'>,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  return engineFor(options).with(local, work);
}
