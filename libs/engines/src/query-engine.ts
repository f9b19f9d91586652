import type { Engine } from '#engine';
import { DriftlineError, type DiffOptions } from '#model';
import type { Connection } from '#query';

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
  /** Connects for the length of `work`, which may be run again after a lost session. `local` parses users' SQL. */
  with<T>(local: Engine, work: (connection: Connection) => Promise<T>): Promise<T>;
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
