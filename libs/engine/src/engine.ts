import { join as joinPath } from 'node:path';
import { blobValue, LIST, listValue, VARCHAR } from '@duckdb/node-api';
import type { DuckDBConnection, DuckDBResult, DuckDBResultReader, DuckDBType, DuckDBValue } from '@duckdb/node-api';
import { DriftlineError, messageOf, type ConfigFile } from '#model';
import { localCopy, meterQuery, waitingForStoresUntil, type LocalCopy, type ObjectInfo } from '#storage';
import { connectTo, openDatabase, type Database } from './database.js';
import { isDiskFull, openScratchFolder, scratchFull, type ScratchFolder } from './scratch-folder.js';
import { literal, name, sql, type Parameter, type Sql } from './sql.js';

export interface EngineOptions {
  /** Such as `2GB`. Work past it spills to disk. The default is a share of the container's or machine's memory. */
  memoryLimit?: string;
  /** Aborting stops the running query, and every later one. */
  signal?: AbortSignal;
}

interface Settings extends EngineOptions {
  /** By default one for each core. Engines that work side by side take one each, as a waiting thread keeps a core busy. */
  threads?: number;
  /** For the catalogs through which its tables are named. */
  config?: Pick<ConfigFile, 'catalogs'>;
}

/** One in-memory DuckDB with its own spill folder. It runs one query at a time; whoever opens it closes it. */
export class Engine {
  private names = 0;
  private readonly begun = new Set<DuckDBConnection>();
  private readonly copies = new Map<string, LocalCopy>();
  private readonly closing: (() => Promise<void>)[] = [];

  private constructor(
    private readonly opening: Promise<Database>,
    private readonly scratch: ScratchFolder,
    readonly signal: AbortSignal | undefined,
    readonly catalogs: ConfigFile['catalogs'],
  ) {}

  /** For temporary files. Removed on `close`. */
  get scratchFolder(): string {
    return this.scratch.path;
  }

  /** DuckDB starts on another thread while the caller reads logs and footers, and the first query waits for it. */
  static async open({ memoryLimit, threads, signal, config }: Settings = {}): Promise<Engine> {
    const scratch = await openScratchFolder();
    const engine = new Engine(
      openDatabase(joinPath(scratch.path, 'spill'), threads),
      scratch,
      signal,
      config?.catalogs,
    );
    engine.opening.catch(() => undefined);
    try {
      signal?.throwIfAborted();
      if (memoryLimit !== undefined) await engine.limitMemory(memoryLimit);
      return engine;
    } catch (error) {
      await engine.close();
      throw error;
    }
  }

  /** Opens an engine for the length of `work`, whose waits for a throttling store its signal also ends. */
  static async with<T>(options: Settings, work: (engine: Engine) => Promise<T>): Promise<T> {
    const engine = await Engine.open(options);
    try {
      return await waitingForStoresUntil(options.signal, () => work(engine));
    } finally {
      await engine.close();
    }
  }

  async run(statement: Sql): Promise<void> {
    await this.read(statement);
  }

  /** Rows as JSON, which keeps every digit: 64-bit integers, decimals and timestamps are strings. */
  async rows<T>(query: Sql): Promise<T[]> {
    return (await this.read(query)).getRowObjectsJson() as T[];
  }

  /** The whole result, with DuckDB's own types and values. */
  async read(query: Sql): Promise<DuckDBResultReader> {
    const { connection } = await this.opening;
    return this.execute(connection, query, (...statement) => connection.runAndReadAll(...statement));
  }

  /**
   * Starts a query on DuckDB's own threads, and gives the function that waits for its result. It has a connection of its
   * own, and sees no temporary table. In DuckDB 2.0.0 waiting keeps a core busy, so wait for one query at a time.
   */
  async begin(query: Sql): Promise<() => Promise<DuckDBResultReader>> {
    const connection = await connectTo((await this.opening).instance);
    this.begun.add(connection);
    const pending = await this.execute(connection, query, (...statement) => connection.start(...statement));
    return () =>
      this.watch(connection, () => pending.readAll()).finally(() => {
        this.begun.delete(connection);
        connection.closeSync();
      });
  }

  /** A result that is fetched as it is read. The engine can run nothing else until then. */
  async stream(query: Sql): Promise<DuckDBResult> {
    const { connection } = await this.opening;
    return this.execute(connection, query, (...statement) => connection.stream(...statement));
  }

  /**
   * The columns of a query of UBIGINTs that are never NULL, a batch at a time, each number as two halves with the low
   * one first, in any order. It has a connection of its own, so several can be read at once, and it sees no temporary table.
   */
  async *words(query: Sql): AsyncGenerator<Uint32Array[]> {
    const connection = await connectTo((await this.opening).instance);
    try {
      await connection.run(`set streaming_buffer_size = '8MB'; set session preserve_insertion_order = false`);
      const result = await this.execute(connection, query, (...statement) => connection.stream(...statement));
      for (;;) {
        const chunk = await this.watch(connection, () => result.fetchChunk());
        if (!chunk?.rowCount) return;
        // The driver's own accessors would make a BigInt of each.
        yield Array.from({ length: chunk.columnCount }, (_, index) => {
          const { items } = chunk.getColumnVector(index) as unknown as { items: BigUint64Array };
          return new Uint32Array(items.buffer, items.byteOffset, 2 * items.length);
        });
      }
    } finally {
      connection.closeSync();
    }
  }

  private async execute<T>(
    connection: DuckDBConnection,
    query: Sql,
    send: (text: string, values?: DuckDBValue[], types?: DuckDBType[]) => Promise<T>,
  ): Promise<T> {
    this.signal?.throwIfAborted();
    await this.prepare(query);
    const { text, parameters } = query.compile();
    if (parameters.length === 0) return this.watch(connection, () => send(text));
    const types = parameters.map(duckType) as DuckDBType[];
    return this.watch(connection, () => send(text, parameters.map(duckValue), types));
  }

  /** Lets the signal interrupt one call to DuckDB, and explains a want of room. */
  private async watch<T>(connection: DuckDBConnection, call: () => Promise<T>): Promise<T> {
    this.signal?.throwIfAborted();
    let repeat: NodeJS.Timeout | undefined;
    // DuckDB 2.0.0 loses an interrupt that comes before the query has started, so it is repeated.
    const interrupt = (): void => void (repeat = setInterval(() => connection.interrupt(), 20));
    this.signal?.addEventListener('abort', interrupt);
    const endMeter = meterQuery(() => {
      const { percentage } = connection.progress;
      return percentage > 0 ? percentage / 100 : undefined;
    });
    try {
      return await call();
    } catch (error) {
      this.signal?.throwIfAborted();
      const [reason = ''] = messageOf(error).split('\n');
      // A query may also write to the store or to an output folder, which can be on another disk.
      const isElsewhere = reason.startsWith('IO Error') && !reason.includes(this.scratchFolder);
      if (isDiskFull(error) && !isElsewhere) throw scratchFull(error);
      if (!reason.startsWith('Out of Memory Error')) throw error;
      const advice = "Raise --memory-limit, or the container's memory.";
      throw new DriftlineError('out_of_memory', `The query ran out of room (${reason}). ${advice}`, { cause: error });
    } finally {
      this.signal?.removeEventListener('abort', interrupt);
      clearInterval(repeat);
      endMeter();
    }
  }

  /** Every fetch ends before the first failure is thrown, so that none outlives the engine. */
  private async prepare(query: Sql): Promise<void> {
    const outcomes = await Promise.allSettled(query.preparations().map((preparation) => preparation(this.signal)));
    this.signal?.throwIfAborted();
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  /** An object as a file that `readParquet` can scan, for as long as the engine is open. */
  localCopy(location: string, version: Pick<ObjectInfo, 'bytes' | 'stamp'>): LocalCopy {
    const key = `${version.stamp} ${location}`;
    if (!this.copies.has(key)) this.copies.set(key, localCopy(location, version));
    return this.copies.get(key)!;
  }

  /** A name that no other table of this engine has. */
  uniqueName(hint: string): Sql {
    return name(`${hint}_${this.names++}`);
  }

  /** For what must be held as long as the engine's tables are read. `release` must not throw. */
  onClose(release: () => Promise<void>): void {
    this.closing.push(release);
  }

  async close(): Promise<void> {
    const database = await this.opening.catch(() => undefined);
    for (const connection of this.begun) {
      connection.interrupt();
      connection.closeSync();
    }
    database?.connection.closeSync();
    database?.instance.closeSync();
    for (const copy of this.copies.values()) await copy.release();
    for (const release of this.closing.splice(0)) await release();
    await this.scratch.remove();
  }

  private async limitMemory(limit: string): Promise<void> {
    await this.opening;
    try {
      await this.run(sql`set memory_limit = ${literal(limit)}`);
    } catch (cause) {
      const message = `"${limit}" is not a memory limit (${messageOf(cause)}). Write it as 512MB or 2GB.`;
      throw new DriftlineError('invalid_option', message, { cause });
    }
  }
}

function duckValue(parameter: Parameter): DuckDBValue {
  if (typeof parameter !== 'object' || parameter === null) return parameter;
  return ArrayBuffer.isView(parameter) ? blobValue(parameter) : listValue(parameter);
}

// The driver infers every type that is left undefined, but cannot type an empty list.
function duckType(parameter: Parameter): DuckDBType | undefined {
  return Array.isArray(parameter) ? LIST(VARCHAR) : undefined;
}
