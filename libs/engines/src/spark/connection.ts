import { randomUUID } from 'node:crypto';
import { join, literal, name, sql, type Sql } from '#engine';
import type { Cell, Row } from '#model';
import type { SparkSession } from '#spark';
import type { Workbench } from '#query';
import { sparkText } from './quoting.js';
import { SPARK } from './dialect.js';

/** A name that nothing else in any session has. */
export const uniqueName = (hint: string): string => `${hint}_${randomUUID().replaceAll('-', '')}`;

/** The cached tables of one diff. They stay on the executors, in memory or on disk. */
export class SparkWorkspace implements Workbench {
  readonly dialect = SPARK;
  private readonly tables: Sql[] = [];

  private constructor(private readonly session: SparkSession) {}

  /** Drops every table when `work` ends. After a failure that is only tried, since the session may be gone. */
  static async with<T>(session: SparkSession, work: (workspace: SparkWorkspace) => Promise<T>): Promise<T> {
    const workspace = new SparkWorkspace(session);
    try {
      return await work(workspace);
    } finally {
      await Promise.all(workspace.tables.map((table) => session.cleanUp(sparkText(sql`drop view ${table}`))));
    }
  }

  async store(hint: string, query: Sql): Promise<Sql> {
    const unique = uniqueName(hint);
    const table = name(unique);
    // All sessions share one cache, in which equal queries are one entry even when the files have changed between.
    const own = sql`select * from (${query}) where ${literal(unique)} is not null`;
    await this.session.run(sparkText(sql`cache lazy table ${table} as ${own}`));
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
    return (await this.session.rows<{ json: string }>(sparkText(json))).map((row) => JSON.parse(row.json) as Row);
  }

  async tuples(query: Sql): Promise<Cell[][]> {
    return (await this.session.rows(sparkText(query))).map((row) => Object.values(row) as Cell[]);
  }
}
