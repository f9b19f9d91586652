import type { Engine } from '#engine';
import { DriftlineError, type DiffOptions } from '#model';
import type { Connection } from '#query';
import { withRows, type Table } from '#sources';
import { duckdb } from './duckdb/engine.js';
import { postgres } from './postgres/engine.js';
import { isRefusal, notOn, type QueryEngine } from './query-engine.js';
import { spark } from './spark/engine.js';
import { trino } from './trino/engine.js';

const ENGINES: QueryEngine[] = [duckdb, spark, postgres, trino];

export const PASSING_FAULTS: string[] = ENGINES.flatMap(({ passingFaults }) => passingFaults);

/** The engine that a table's options or a node's settings name. */
export function engineFor({ engine = 'duckdb' }: Pick<DiffOptions, 'engine'>): QueryEngine {
  const found = ENGINES.find(({ name }) => name === engine);
  if (!found) throw new DriftlineError('invalid_option', `There is no engine "${engine}".`);
  return found;
}

/**
 * Runs `work` on the engine that the options name. Where they name none, that is the database which holds all the
 * tables, and if there is none, or it refuses at any point, the local engine. An engine that does not hold the tables
 * is given them with their rows, unless they lie apart, none is named, and `withoutCopy` has the answer.
 */
export async function onChosenEngine<Tables extends Table[], T>(
  local: Engine,
  tables: [...Tables],
  options: Pick<DiffOptions, 'engine'>,
  work: (chosen: QueryEngine, tables: Tables) => Promise<T>,
  withoutCopy?: () => Promise<T | undefined>,
): Promise<T> {
  const named = engineFor(options);
  const holder = tables.every(({ inPlace }) => inPlace) ? ENGINES.find((one) => one.holds?.(tables)) : undefined;
  if (holder === named) return work(named, tables);
  if (named.holds) {
    throw notOn(named, `read ${tables.map(({ pin }) => pin.uri).join(' and ')}`, 'Name tables in one of its databases');
  }
  if (holder && options.engine === undefined) {
    try {
      return await work(holder, tables);
    } catch (error) {
      if (!isRefusal(holder, error)) throw error;
    }
  }
  const spared = options.engine === undefined && !holder ? await withoutCopy?.() : undefined;
  if (spared !== undefined) return spared;
  const fetched = [];
  for (const table of tables) fetched.push(await withRows(local, table));
  return work(named, fetched as Tables);
}

export function withConnection<T>(
  local: Engine,
  options: Pick<DiffOptions, 'engine'>,
  work: (connection: Connection) => Promise<T>,
): Promise<T> {
  return engineFor(options).with(local, work);
}
