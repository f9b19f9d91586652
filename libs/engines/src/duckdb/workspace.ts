import { sql, value, type Engine, type Sql } from '#engine';
import type { Cell, Row, Total } from '#model';
import type { Aggregate, Connection, FilterOptions, OpenTable } from '#query';
import type { Table } from '#sources';
import { readValues } from './cell.js';
import { DUCKDB } from './dialect.js';
import { aggregateTable } from './user-sql/aggregate.js';
import { filterTable } from './user-sql/filter.js';

/** The temporary tables of one diff. They spill to disk like any other work of the engine. */
export class Workspace implements Connection {
  readonly dialect = DUCKDB;
  private readonly tables: Sql[] = [];

  private constructor(readonly engine: Engine) {}

  /** Drops every table when `work` ends, however it ends. */
  static async with<T>(engine: Engine, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const workspace = new Workspace(engine);
    try {
      return await work(workspace);
    } finally {
      for (const table of workspace.tables) await engine.run(sql`drop table ${table}`);
    }
  }

  open(table: Table): OpenTable {
    return { ...table, readsEveryColumn: true };
  }

  filter(table: Table, where: string, options: FilterOptions): Promise<Table> {
    return filterTable(this.engine, table, where, options);
  }

  aggregate(table: Table, aggregate: Aggregate, segmented?: Table['relation']): Promise<Total[]> {
    return aggregateTable(this.engine, table, aggregate, segmented?.());
  }

  async store(hint: string, query: Sql): Promise<Sql> {
    const table = this.engine.uniqueName(hint);
    await this.engine.run(sql`create temporary table ${table} as ${query}`);
    this.tables.push(table);
    return table;
  }

  /** As `store`, in no order, which lets DuckDB work on the parts of a union side by side. */
  async storeUnordered(hint: string, query: Sql): Promise<Sql> {
    await this.engine.run(sql`set session preserve_insertion_order = false`);
    return this.store(hint, query).finally(() => this.engine.run(sql`reset session preserve_insertion_order`));
  }

  async storePairs(pages: AsyncIterable<[string, string][]>): Promise<Sql> {
    const table = await this.store('matches', sql`select 0::bigint as place, 0::bigint as partner limit 0`);
    for await (const pairs of pages) await this.insertPairs(table, pairs.flat());
    return table;
  }

  /** Adds rows to a table of two whole numbers, which are given one row after another. */
  async insertPairs(table: Sql, numbers: (string | bigint)[]): Promise<void> {
    const column = (place: 0 | 1): Sql =>
      sql`unnest(string_split(${value(numbers.filter((_, at) => at % 2 === place).join())}, ','))`;
    if (numbers.length > 0) await this.engine.run(sql`insert into ${table} select ${column(0)}, ${column(1)}`);
  }

  values(query: Sql): Promise<Row[]> {
    return readValues(this.engine, query);
  }

  async tuples(query: Sql): Promise<Cell[][]> {
    return (await this.engine.read(query)).getRowsJson() as Cell[][];
  }
}
