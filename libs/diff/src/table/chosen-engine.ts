import type { Engine } from '#engine';
import type { DiffOptions, TableDiff } from '#model';
import { SparkSession } from '#spark';
import { reopenWithNulls, type Table } from '#sources';
import { compareTables } from './compare-tables.js';
import type { Handling } from '#engines';

/** Compares two open tables on the engine that the options name. Spark keeps its rows, so it never calls `inspect`. */
export async function compareOnChosenEngine(
  engine: Engine,
  name: string,
  left: Table,
  right: Table,
  options: DiffOptions,
  handling: Handling = {},
): Promise<TableDiff> {
  if (options.engine !== 'spark') {
    const before = await reopenWithNulls(engine, left, options.nulls);
    return compareTables(engine, name, before, await reopenWithNulls(engine, right, options.nulls), options, handling);
  }
  const { compareOnSpark } = await import('#engines');
  return SparkSession.with({ signal: engine.signal }, (session) => compareOnSpark(session, name, left, right, options));
}
