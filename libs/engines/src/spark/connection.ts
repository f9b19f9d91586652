import { join, literal, name, sql, type Engine, type Sql } from '#engine';
import { DriftlineError, type Cell, type Plan, type Row, type Total } from '#model';
import { canonical, close, countEach, POSITION } from '#query';
import type { Aggregate, Connection, FilterOptions, OpenTable } from '#query';
import { columnAt, type Table } from '#sources';
import { rebuiltAggregate, rebuiltFilter } from '../duckdb/user-sql/rebuilt.js';
import { SparkSession } from './client/session.js';
import { SPARK } from './dialect.js';
import { openOnSpark } from './relation.js';
import { sparkRows, sparkText, uniqueName } from './statements.js';
import { SPARK_TARGET } from './target.js';

/** A session with its cached tables. They stay on the executors, in memory or on disk. */
export class SparkConnection implements Connection {
  readonly dialect = SPARK;
  readonly vet = requireExact;
  private readonly tables: Sql[] = [];

  private constructor(
    private readonly local: Engine,
    private readonly session: SparkSession,
  ) {}

  /** Drops every table when `work` ends. After a failure that is only tried, since the session may be gone. */
  static with<T>(local: Engine, work: (connection: SparkConnection) => Promise<T>): Promise<T> {
    return SparkSession.with({ signal: local.signal }, async (session) => {
      const connection = new SparkConnection(local, session);
      try {
        return await work(connection);
      } finally {
        await Promise.all(connection.tables.map((table) => session.cleanUp(sparkText(sql`drop view ${table}`))));
      }
    });
  }

  open(table: Table): OpenTable {
    return openOnSpark(this.session, table);
  }

  async filter(table: OpenTable, where: string, options: FilterOptions): Promise<OpenTable> {
    const { test, columns: read } = await rebuiltFilter(this.local, SPARK_TARGET, table, where, options);
    const relation: OpenTable['relation'] = ({ columns = [...table.columns.keys()], ...shape } = {}) => {
      const position = shape.position ? [sql`row_number() over (order by ${POSITION})::bigint - 1 as ${POSITION}`] : [];
      const rows = table.relation({ ...shape, columns: [...new Set([...columns, ...read])] });
      return sql`(select ${join([...columns.map(columnAt), ...position, sql`true as present`])} from ${rows} where ${test})`;
    };
    return { ...table, ...(await countEach(this, { rows: sql`count(*)` }, relation({ columns: [] }))), relation };
  }

  async aggregate(table: OpenTable, aggregate: Aggregate, segmented?: OpenTable['relation']): Promise<Total[]> {
    const { query, exact } = await rebuiltAggregate(this.local, SPARK_TARGET, table, aggregate, segmented);
    const found = await sparkRows<Pick<Total, 'digits'>>(this.session, query);
    return found.map((total) => ({ ...total, exact }));
  }

  async store(hint: string, query: Sql): Promise<Sql> {
    const unique = uniqueName(hint);
    const table = name(unique);
    // All sessions share one cache, in which equal queries are one entry even when the files have changed between.
    const own = sql`select * from (${query}) where ${literal(unique)} is not null`;
    await sparkRows(this.session, sql`cache lazy table ${table} as ${own}`);
    this.tables.push(table);
    return table;
  }

  async storePairs(pages: AsyncIterable<[string, string][]>): Promise<Sql> {
    const texts = [];
    for await (const pairs of pages) texts.push(literal(pairs.map((pair) => pair.join(' ')).join()));
    if (texts.length === 0) return sql`(select 0::bigint as place, 0::bigint as partner limit 0)`;
    return sql`(select split_part(pair, ' ', 1)::bigint as place, split_part(pair, ' ', 2)::bigint as partner
      from (select explode(split(page, ',')) as pair from (select explode(array(${join(texts)})) as page)))`;
  }

  async values(query: Sql): Promise<Row[]> {
    const json = sql`select to_json(struct(*), map('ignoreNullFields', 'false')) as json from (${query})`;
    return (await sparkRows<{ json: string }>(this.session, json)).map((row) => JSON.parse(row.json) as Row);
  }

  async tuples(query: Sql): Promise<Cell[][]> {
    return (await sparkRows<Row>(this.session, query)).map((row) => Object.values(row));
  }
}

/** Writes each column's comparison once, so that what the dialect refuses is refused early and with the column's name. */
function requireExact({ columns }: Plan): void {
  for (const { name, left, right, form, tolerance } of columns) {
    try {
      const [one, other] = [canonical(sql`l`, left.type, form, SPARK), canonical(sql`r`, right.type, form, SPARK)];
      close(one, other, form, tolerance, SPARK);
    } catch (cause) {
      if (!(cause instanceof DriftlineError)) throw cause;
      throw new DriftlineError(cause.code, `In the column "${name}", ${cause.message}`, { cause });
    }
  }
}
