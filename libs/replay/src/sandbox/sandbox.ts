import { mkdir } from 'node:fs/promises';
import { join as joinPath } from 'node:path';
import bytes from 'bytes';
import { ConfinedDatabase, Engine, join, literal, name, only, printedSql, readParquet, sql } from '#engine';
import type { EngineOptions, Sql } from '#engine';
import { operand } from '#engines';
import { formatDuration, formatNumber, REPLAY_DEFAULTS, type Row } from '#model';
import { columnAt, convert, openTable, pinFiles, storedType, toStored, type Table } from '#sources';
import { withIntervals } from '../intervals.js';
import { notReplayed, sqlFailure } from './not-replayed.js';
import { vetSelect, type ParsedSql } from './vet-select.js';

export interface Budget {
  /** For the sandbox's whole life, with the work on its `engine`. */
  timeMs: number;
  /** At most. It never has more than the engine's own limit. */
  memoryBytes: number;
  /** For what spills, and again for each result. */
  diskBytes: number;
  /** Of each table that goes in or comes out. */
  rows: number;
}

const DEFAULT_BUDGET: Budget = {
  timeMs: REPLAY_DEFAULTS.timeoutMs,
  memoryBytes: 2 ** 31,
  diskBytes: 2 ** 32,
  rows: REPLAY_DEFAULTS.maxRows,
};

export interface SandboxOptions extends EngineOptions {
  budget?: Partial<Budget>;
  /** What the clock says in every query. By default the moment at which the sandbox opens. */
  now?: Date;
}

const MAX_SMALL_ROWS = 10_000;

/**
 * Runs users' SELECTs, in DuckDB's dialect, on the tables that it is given and nothing else. A query that is refused,
 * fails or is over the budget throws an error for `reasonOf`. After a refusal or a failure the sandbox is still of use.
 */
export class Sandbox {
  private readonly names = new Set<string>();
  private readonly added = new Map<Table, Promise<string>>();
  private count = 0;

  private constructor(
    /** Opens the tables that go in, and holds those that come out. It stops when the time is up. */
    readonly engine: Engine,
    private readonly database: ConfinedDatabase,
    private readonly folder: string,
    private readonly budget: Budget,
  ) {}

  /** Opens a sandbox for the length of `work`. It leaves no process and no file. */
  static async with<T>(options: SandboxOptions, work: (sandbox: Sandbox) => Promise<T>): Promise<T> {
    const budget = { ...DEFAULT_BUDGET, ...options.budget };
    const clock = new AbortController();
    const late = notReplayed(`the replay took more than ${formatDuration(budget.timeMs)}`);
    const timer = setTimeout(() => clock.abort(late), Math.min(budget.timeMs, 2 ** 31 - 1));
    const signal = AbortSignal.any([clock.signal, ...(options.signal ? [options.signal] : [])]);
    return Engine.with({ memoryLimit: options.memoryLimit, signal }, async (engine) => {
      const folder = joinPath(engine.scratchFolder, 'sandbox');
      await mkdir(folder);
      const memoryBytes = Math.min(budget.memoryBytes, await memoryOf(engine));
      const setup = stoppedClock(options.now ?? new Date());
      const database = new ConfinedDatabase({ folder, memoryBytes, diskBytes: budget.diskBytes, setup });
      const stop = (): void => void database.close();
      signal.addEventListener('abort', stop);
      try {
        return await work(new Sandbox(engine, database, folder, budget));
      } finally {
        signal.removeEventListener('abort', stop);
        await database.close();
      }
    }).finally(() => clearTimeout(timer));
  }

  /** Lets queries read a table of `engine`, with its real column names, and gives the plain name that it has in them. */
  add(table: Table): Promise<string> {
    const adding = this.added.get(table) ?? this.copyIn(table);
    this.added.set(table, adding);
    return adding;
  }

  /** Lets later queries read a query as a view, and gives its name. */
  async define(select: string): Promise<string> {
    if (select.includes('\0')) throw notReplayed('the SQL holds a NUL character');
    const parsed = await this.ask<{ tree: string }>(
      sql`select json_serialize_sql(${literal(select)}, skip_null := true)::varchar as tree`,
    );
    vetSelect(JSON.parse(only(parsed).tree) as ParsedSql, this.names);
    return this.view(printedSql(select));
  }

  /** A small result as JSON, in which 64-bit integers, decimals and times are strings. */
  async rows<T = Row>(select: string): Promise<T[]> {
    const view = name(await this.define(select));
    const rows = await this.ask<T>(sql`from ${view} limit ${literal(MAX_SMALL_ROWS + 1)}`);
    if (rows.length > MAX_SMALL_ROWS) throw tooMany(MAX_SMALL_ROWS);
    return rows;
  }

  /** A result of any size within the budget, as a table of `engine`. */
  async table(select: string): Promise<Table> {
    const view = name(await this.define(select));
    const columns = await this.ask<{ column_name: string; column_type: string }>(sql`describe ${view}`);
    const values = columns.map(
      ({ column_name: column, column_type: type }) => sql`${forParquet(name(column), type)} as ${name(column)}`,
    );
    const file = this.newFile();
    const rows = sql`select ${join(values)} from ${view} limit ${literal(this.budget.rows + 1)}`;
    const [written] = await this.ask<{ Count: string }>(copy(rows, file), file);
    if (Number(written?.Count) > this.budget.rows) throw tooMany(this.budget.rows);
    const intervals = columns.map(({ column_type: type }) => type === 'INTERVAL');
    return withIntervals(await openTable(this.engine, await pinFiles(file)), intervals);
  }

  private async copyIn(table: Table): Promise<string> {
    if (table.rows > this.budget.rows) throw tooMany(this.budget.rows);
    const file = this.newFile();
    const stored = table.columns.map(({ type }, at) => sql`${toStored(columnAt(at), type)} as ${columnAt(at)}`);
    await this.engine.run(copy(sql`select ${join(stored)} from ${table.relation()}`, file));
    const named = table.columns.map(({ name: column, type }, at) => {
      const value = convert(columnAt(at), storedType(type), type);
      return sql`${operand(value, type, { kind: 'condition', setting: 'sql' })} as ${name(column || ' ')}`;
    });
    return this.view(sql`select ${join(named)} from ${readParquet([file])}`);
  }

  private async view(query: Sql): Promise<string> {
    const view = `driftline_table_${this.count++}`;
    await this.ask(sql`create view ${name(view)} as ${query}`);
    this.names.add(view);
    return view;
  }

  private newFile(): string {
    return joinPath(this.folder, `${this.count++}.parquet`);
  }

  private async ask<T>(statement: Sql, output?: string): Promise<T[]> {
    this.engine.signal?.throwIfAborted();
    const answer = await this.database.ask<T>(statement, output);
    this.engine.signal?.throwIfAborted();
    if ('rows' in answer) return answer.rows;
    if ('error' in answer) throw sqlFailure(answer.error);
    throw notReplayed(answer.excess === 'memory' ? 'the replay ran out of memory' : "the replay's result is too large");
  }
}

const tooMany = (rows: number): Error => notReplayed(`a table of the replay has more than ${formatNumber(rows)} rows`);

const copy = (rows: Sql, file: string): Sql =>
  sql`copy (${rows}) to ${literal(file)} (format parquet, write_bloom_filter false, use_tmp_file false)`;

/** DuckDB would write a 128-bit integer as a double, and cut an interval to milliseconds or refuse it. */
function forParquet(value: Sql, type: string): Sql {
  if (/^U?HUGEINT$/.test(type)) return sql`${value}::decimal(38, 0)`;
  return type === 'INTERVAL' ? sql`${value}::varchar` : value;
}

async function memoryOf(engine: Engine): Promise<number> {
  const { most } = only(await engine.rows<{ most: string }>(sql`select current_setting('memory_limit') as most`));
  return bytes.parse(most.replace('iB', 'B')) ?? Infinity;
}

/** Macros hide DuckDB's own functions, also behind keywords such as `current_date`. */
function stoppedClock(now: Date): Sql {
  const moment = sql`${literal(now.toISOString())}::timestamptz`;
  const readings: [string[], Sql][] = [
    [['now', 'get_current_timestamp', 'transaction_timestamp'], moment],
    [['current_date', 'today'], sql`${moment}::date`],
    [['current_localtimestamp'], sql`${moment}::timestamp`],
    [['current_localtime'], sql`${moment}::timestamp::time`],
    [['get_current_time'], sql`${moment}::timetz`],
  ];
  const macros = readings.flatMap(([names, value]) => names.map((one) => sql`create macro ${name(one)}() as ${value}`));
  return join(macros, sql`; `);
}
