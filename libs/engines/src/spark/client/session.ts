import { codeOf } from '#model';
import { parseAddress, sparkUrl } from './address.js';
import type { SparkValue } from './arrow-rows.js';
import type { Link } from './link.js';

export interface SparkOptions {
  /** `sc://host:port/;token=…;use_ssl=true`. The default is `DRIFTLINE_SPARK_URL`. */
  url?: string;
  /** Aborting stops the running Spark jobs, and every later one. */
  signal?: AbortSignal;
  /** How long a broken connection is tried again. */
  patienceMs?: number;
}

export interface ViewSource {
  format: string;
  /** As Spark should read them. It expands globs in Parquet paths. */
  paths: string[];
  /** Such as `versionAsOf`. */
  options?: Record<string, string>;
  /** In Spark's DDL or JSON form. */
  schema?: string;
}

const PATIENCE_MS = 60_000;

/** A session on a Spark Connect server: in UTC, ANSI and case-sensitive. Several queries may run at once. */
export class SparkSession {
  private constructor(
    private readonly link: Link,
    readonly signal: AbortSignal | undefined,
  ) {}

  /** Opens a session for the length of `work`. If the server loses the session, `work` runs once more in a new one. */
  static async with<T>(options: SparkOptions, work: (session: SparkSession) => Promise<T>): Promise<T> {
    const { url = sparkUrl(), signal, patienceMs = PATIENCE_MS } = options;
    const address = parseAddress(url);
    // gRPC and Arrow are loaded only here, so that importing this library costs nothing.
    const { Link } = await import('./link.js');
    const attempt = async (): Promise<T> => {
      const link = new Link(address, patienceMs, signal);
      try {
        await link.open();
        return await work(new SparkSession(link, signal));
      } finally {
        await link.close();
      }
    };
    return attempt().catch((error: unknown) =>
      codeOf(error) === 'spark_session_lost' ? attempt() : Promise.reject(error),
    );
  }

  async run(statement: string): Promise<void> {
    await this.rows(statement);
  }

  /** For a statement that frees something. It runs after an abort too, and never fails. */
  async cleanUp(query: string): Promise<void> {
    await this.link.executeLast({ root: { sql: { query } } });
  }

  /**
   * Rows as JSON, which keeps every digit. BIGINTs, decimals, `NaN` and the infinities are strings. A date is its days
   * since 1970, a timestamp its microseconds as a string, binary is hex, and a map is a list of `{key, value}`.
   */
  async rows<T = Record<string, SparkValue>>(query: string): Promise<T[]> {
    return (await this.link.execute({ root: { sql: { query } } })) as T[];
  }

  /** A temporary view of files, which replaces one of that name. */
  async createView(name: string, source: ViewSource): Promise<void> {
    const input = { read: { dataSource: source } };
    await this.link.execute({ command: { createDataframeView: { input, name, replace: true } } });
  }
}
