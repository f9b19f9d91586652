import { after, join, only, sql, zip, type Engine, type Sql } from '#engine';
import { DEFAULT_TIME_LIMIT_S, DriftlineError, outOfTime, type TablePin } from '#model';
import { Miscount } from '#query';
import {
  columnAt,
  stampOf,
  trinoResult,
  trinoTable,
  type TrinoFailure,
  type TrinoPin,
  type TrinoTable,
} from '#sources';
import type { Job } from '../query-engine.js';
import { notOnTrino, TRINO_ENGINE } from './refusal.js';
import { respelled } from './respell.js';

/** Some columns of some of a table's rows. */
export interface Scan {
  uri: string;
  /** What follows `from`. It is the same object for the same rows. */
  from: Sql;
  /** How many rows there are known to be. */
  rows: number;
  /** The indexes of those that `from` has. */
  columns: number[];
}

/** The longest delay that a timer takes. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * The queries of one piece of work. Trino's connectors share no snapshot between queries, so what the queries scan is
 * checksummed before the first of them and after the last. Work over rows that changed meanwhile is refused.
 */
export class TrinoSession {
  private readonly stamps = new Map<Scan, string>();
  private unstamped: Scan[] = [];

  private constructor(
    private readonly tables: Map<string, TrinoTable>,
    private readonly address: TrinoTable['address'],
    private readonly signal: AbortSignal,
  ) {}

  static async with<T>(local: Engine, job: Job, work: (session: TrinoSession) => Promise<T>): Promise<T> {
    const seconds = job.timeLimit ?? DEFAULT_TIME_LIMIT_S;
    const limit = seconds > 0 ? AbortSignal.timeout(Math.min(Math.ceil(seconds * 1000), MAX_TIMER_MS)) : undefined;
    const signal = AbortSignal.any([limit, local.signal].filter((one) => one !== undefined));
    try {
      const tables = new Map<string, TrinoTable>();
      for (const { pin } of job.tables) tables.set(pin.uri, await trinoTable(local, pin as TrinoPin, signal));
      const session = new TrinoSession(tables, only([...tables.values()].slice(0, 1)).address, signal);
      const result = await work(session).catch(async (error: unknown) => {
        // Counts that do not add up are taken for a bug, unless the rows changed.
        if (error instanceof Miscount) await session.requireUnchanged();
        throw error;
      });
      await session.requireUnchanged();
      return result;
    } catch (error) {
      local.signal?.throwIfAborted();
      throw limit?.aborted ? outOfTime(TRINO_ENGINE.title, seconds) : error;
    }
  }

  tableAt({ uri }: TablePin): TrinoTable {
    const table = this.tables.get(uri);
    if (!table) throw notOnTrino(`read ${uri}`);
    return table;
  }

  /** No text. The scan is checksummed before the first query that holds it. */
  watching(scan: Scan): Sql {
    const covers = ({ from, columns }: Scan): boolean =>
      from === scan.from && scan.columns.every((column) => columns.includes(column));
    return after(() => {
      if (![...this.stamps.keys(), ...this.unstamped].some(covers)) this.unstamped.push(scan);
      return Promise.resolve();
    });
  }

  /** Runs a query in the spelling that all engines share. */
  async run(query: Sql): ReturnType<typeof trinoResult> {
    for (const prepare of query.preparations()) await prepare();
    const scans = this.unstamped.splice(0);
    for (const [scan, stamp] of await this.stamped(scans)) {
      if (Number.parseInt(stamp) !== scan.rows) throw changed(scan);
      this.stamps.set(scan, stamp);
    }
    return this.send(query);
  }

  private async requireUnchanged(): Promise<void> {
    for (const [scan, stamp] of await this.stamped([...this.stamps.keys()]))
      if (stamp !== this.stamps.get(scan)) throw changed(scan);
  }

  private async stamped(scans: Scan[]): Promise<[Scan, string][]> {
    if (scans.length === 0) return [];
    const stamps = scans.map(({ from, columns }) => sql`(${stampOf(from, columns.map(columnAt))})`);
    return zip(scans, only((await this.send(sql`select ${join(stamps)}`)).rows) as string[]);
  }

  private async send(query: Sql): ReturnType<typeof trinoResult> {
    try {
      return await trinoResult(this.address, respelled(query), this.signal);
    } catch (error) {
      const failure = error instanceof DriftlineError ? (error.cause as Partial<TrinoFailure> | undefined) : undefined;
      // The server's message may quote a masked value.
      throw isBeyondTrino(failure) ? notOnTrino(`run a query of this work (${failure?.errorName})`) : error;
    }
  }
}

const NOT_OF_THE_QUERY = /PERMISSION_DENIED|USER_CANCELED|ADMINISTRATIVELY_|ABANDONED_QUERY|QUERY_REJECTED/;

/** Such as a number of more than 38 digits, or a query too large to plan. A plain copy meets neither. */
function isBeyondTrino({ errorName = '', errorType }: Partial<TrinoFailure> = {}): boolean {
  if (errorType === 'USER_ERROR') return !NOT_OF_THE_QUERY.test(errorName);
  return /COMPILER_ERROR|GENERIC_INTERNAL_ERROR|MEMORY_LIMIT|OPTIMIZER_TIMEOUT/.test(errorName);
}

function changed({ uri }: Scan): DriftlineError {
  return notOnTrino(`give exact counts for ${uri}, which changed between two queries`, 'Try again once it is written');
}
