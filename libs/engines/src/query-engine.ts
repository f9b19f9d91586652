import type { Engine } from '#engine';
import { DriftlineError, type DiffOptions } from '#model';
import type { Connection } from '#query';
import type { Table } from '#sources';

/** Something that reads rows and runs SQL. */
export interface QueryEngine {
  name: NonNullable<DiffOptions['engine']>;
  /** As messages call it. */
  title: string;
  /** It is the `Engine` that opens tables, so it reads all of them, and their rows never leave this process. */
  isLocal: boolean;
  /** `exportRows`: its connections have an `exporter`. */
  can: { exportRows: boolean };
  /** The codes of the errors that another try may not meet. */
  passingFaults: string[];
  /** Set for a database: whether one query of it can read all these tables, each of which is `inPlace`. */
  holds?(tables: Table[]): boolean;
  /** Connects for the length of `work`, which may be run again after a lost session. `local` parses users' SQL. */
  with<T>(local: Engine, work: (connection: Connection) => Promise<T>, job?: Job): Promise<T>;
}

/** What a database is connected to for. */
export interface Job extends Pick<DiffOptions, 'timeLimit'> {
  /** Those that it `holds`. */
  tables: Table[];
}

/** Whether the error is this engine's `notOn`. */
export function isRefusal({ name }: Pick<QueryEngine, 'name'>, error: unknown): boolean {
  return error instanceof DriftlineError && error.code === `unsupported_on_${name}`;
}

/** Whether an error tells of a database and its limits, and not of what a user wrote. */
export function isEngineFault(error: unknown): boolean {
  return !(error instanceof DriftlineError) || /^(unsupported_on_|time_limit$|database_error$)/.test(error.code);
}

/** For what an engine cannot represent, or cannot do exactly. */
export function notOn(
  { name, title }: Pick<QueryEngine, 'name' | 'title'>,
  what: string,
  remedy?: string,
): DriftlineError {
  const advice = remedy === undefined ? 'Use the engine "duckdb".' : `${remedy}, or use the engine "duckdb".`;
  return new DriftlineError(`unsupported_on_${name}`, `${title} cannot ${what}. ${advice}`);
}
