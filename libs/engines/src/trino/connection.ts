import { join, literal, only, sql, zip, type Engine, type Sql } from '#engine';
import type { Cell, Row, Total } from '#model';
import { countEach, type Aggregate, type Connection, type FilterOptions, type OpenTable } from '#query';
import { columnAt, tableInPlace, type Table, type TrinoTable } from '#sources';
import { rebuiltAggregate, rebuiltFilter } from '../duckdb/user-sql/rebuilt.js';
import type { Job } from '../query-engine.js';
import { TRINO } from './dialect.js';
import { notOnTrino } from './refusal.js';
import { TrinoSession } from './session.js';
import { TRINO_TARGET } from './target.js';

/** It only selects, so a stored table is its query, which runs again wherever it is read. */
export class TrinoConnection implements Connection {
  readonly dialect = TRINO;
  private counts?: Promise<Map<TrinoTable, number>>;

  private constructor(
    private readonly local: Engine,
    private readonly session: TrinoSession,
    private readonly job: Job,
  ) {}

  static with<T>(local: Engine, work: (connection: Connection) => Promise<T>, job: Job = { tables: [] }): Promise<T> {
    return TrinoSession.with(local, job, (session) => work(new TrinoConnection(local, session, job)));
  }

  async describe({ pin }: Table): Promise<Table> {
    const table = this.session.tableAt(pin);
    return tableInPlace(pin, table.columns, (await (this.counts ??= this.countAll())).get(table) ?? 0);
  }

  private async countAll(): Promise<Map<TrinoTable, number>> {
    const tables = this.job.tables.map(({ pin }) => this.session.tableAt(pin));
    const counts = await this.tuples(
      sql`select ${join(tables.map(({ from }) => sql`(select count(*) from ${from})`))}`,
    );
    return new Map(zip(tables, only(counts).map(Number)));
  }

  open(table: Table): OpenTable {
    return this.over(table, this.rowsOf(table));
  }

  async filter(table: OpenTable, where: string, options: FilterOptions): Promise<OpenTable> {
    const { test } = await rebuiltFilter(this.local, TRINO_TARGET, table, where, options);
    const from = sql`${this.rowsOf(table)} where ${test}`;
    return this.over({ ...table, ...(await countEach(this, { rows: sql`count(*)` }, from)) }, from);
  }

  /** With every column. Trino reads only those that a query goes on to use. */
  private rowsOf({ pin }: Table): Sql {
    const { from, columns } = this.session.tableAt(pin);
    return sql`(select ${join(columns.map(({ value }, at) => sql`${value} as ${columnAt(at)}`))} from ${from})`;
  }

  private over(table: Table, from: Sql): OpenTable {
    const { pin, rows } = table;
    const relation: OpenTable['relation'] = ({ columns = [...table.columns.keys()], position = false } = {}) => {
      if (position) throw notOnTrino(`number the rows of ${pin.uri}, which have no order`, 'Use a key');
      const watch = this.session.watching({ uri: pin.uri, from, rows, columns });
      return sql`${watch}(select ${join([...columns.map(columnAt), sql`true as present`])} from ${from})`;
    };
    return { ...table, relation };
  }

  async aggregate(table: OpenTable, aggregate: Aggregate, segmented?: OpenTable['relation']): Promise<Total[]> {
    const { query, exact } = await rebuiltAggregate(this.local, TRINO_TARGET, table, aggregate, segmented);
    return (await this.tuples(query)).map((row) => ({ digits: only(row) as Total['digits'], exact }));
  }

  store(_hint: string, query: Sql): Promise<Sql> {
    return Promise.resolve(sql`(${query})`);
  }

  async storePairs(pages: AsyncIterable<[string, string][]>): Promise<Sql> {
    const texts = [];
    for await (const pairs of pages) texts.push(pairs.map((pair) => pair.join(' ')).join());
    return sql`(select split_part(pair, ' ', 1)::bigint as place, split_part(pair, ' ', 2)::bigint as partner
      from unnest(filter(split(${literal(texts.join())}, ','), pair -> pair <> '')) pairs(pair))`;
  }

  async values(query: Sql): Promise<Row[]> {
    const { columns, rows } = await this.session.run(query);
    return rows.map((row) => Object.fromEntries(zip(columns, row).map(([{ name }, cell]) => [name, cell])));
  }

  async tuples(query: Sql): Promise<Cell[][]> {
    return (await this.session.run(query)).rows;
  }
}
