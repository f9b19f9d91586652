import { join, literal, only, sql, type Engine, type Sql } from '#engine';
import { codeOf, leavesOf, type Cell, type Plan, type Row, type Total } from '#model';
import { countEach, Miscount } from '#query';
import type { Aggregate, Both, Connection, Dialect, FilterOptions, KeyFacts, OpenTable } from '#query';
import { columnAt, fixSpelling, isPostgresPin, isPostgresView, surveyPostgres, withSnapshot } from '#sources';
import type { PostgresPin, PostgresSession, SurveyedTable, Table } from '#sources';
import { rebuiltAggregate, rebuiltFilter } from '../duckdb/user-sql/rebuilt.js';
import type { Job } from '../query-engine.js';
import { POSTGRES } from './dialect.js';
import { keyFactsOf } from './key-facts.js';
import { recaser } from './recase.js';
import { notOnPostgres } from './refusal.js';
import { openOnPostgres } from './relation.js';
import { faultOf } from './statements.js';
import { StoredTables } from './stored-tables.js';
import { POSTGRES_TARGET } from './target.js';

/** For each sort or hash table. A server that gives more keeps its own setting. */
const WORK_MEMORY = '64MB';

/** One read-only transaction on one snapshot. It leaves nothing in the session, so a pooler may share that. */
export class PostgresConnection implements Connection {
  private readonly tables: StoredTables;
  private readonly surveys = new Map<string, SurveyedTable>();

  private constructor(
    private readonly local: Engine,
    private readonly session: PostgresSession,
    readonly dialect: Dialect,
    private readonly isSpellingFixed: boolean,
  ) {
    this.tables = new StoredTables(session);
  }

  static async with<T>(local: Engine, work: (connection: Connection) => Promise<T>, job?: Job): Promise<T> {
    const [first, ...others] = job?.tables.map(({ pin }) => pin).filter(isPostgresPin) ?? [];
    if (!first) throw notOnPostgres('read rows that are not in one of its databases');
    const dialect = { ...POSTGRES, recase: await recaser(local) };
    return withSnapshot(local, [first, ...others], job?.timeLimit, async (session) => {
      try {
        return await work(new PostgresConnection(local, session, dialect, await prepare(session, [first, ...others])));
      } catch (error) {
        throw error instanceof Miscount ? notOnPostgres('compare a view that gives other rows each time') : error;
      }
    }).catch((error: unknown) => {
      throw codeOf(error) === 'snapshot_superseded' ? notOnPostgres('read tables that keep being replaced') : error;
    });
  }

  async describe({ pin }: Table): Promise<Table> {
    const survey =
      this.surveys.get(pin.uri) ??
      (await surveyPostgres(this.session, pin as PostgresPin).catch((error: unknown) => {
        throw faultOf(error);
      }));
    this.surveys.set(pin.uri, survey);
    return survey.table;
  }

  open(table: Table): OpenTable {
    const survey = this.surveys.get(table.pin.uri);
    if (!survey) throw new Error(`${table.pin.uri} was not described.`);
    return openOnPostgres(table, survey.columns, this.isSpellingFixed);
  }

  async filter(table: OpenTable, where: string, options: FilterOptions): Promise<OpenTable> {
    const { test, columns: read } = await rebuiltFilter(this.local, POSTGRES_TARGET, table, where, options);
    const relation: OpenTable['relation'] = ({ columns = [...table.columns.keys()], ...shape } = {}) =>
      sql`(select ${join(columns.map(columnAt))} from ${table.relation({ ...shape, columns: [...columns, ...read] })} where ${test})`;
    return { ...table, ...(await countEach(this, { rows: sql`count(*)` }, relation({ columns: [] }))), relation };
  }

  async aggregate(table: OpenTable, aggregate: Aggregate, segmented?: OpenTable['relation']): Promise<Total[]> {
    const { query, exact } = await rebuiltAggregate(this.local, POSTGRES_TARGET, table, aggregate, segmented);
    return (await this.tuples(query)).map(([digits]) => ({ digits: digits as string | null, exact }));
  }

  vet({ columns }: Plan): void {
    const odd = columns.find(({ form }) => form.kind === 'list' && only(leavesOf(form)).kind === 'mixed');
    if (odd) throw notOnPostgres(`compare floats with exact numbers in the arrays of "${odd.name}"`, 'Exclude it');
  }

  async keyFacts(plan: Plan, tables: Both<OpenTable>): Promise<KeyFacts> {
    const left = await keyFactsOf(this, plan, 'left', tables.left);
    if (!left.isUnique) return { isUnique: false, neverNull: false };
    const right = await keyFactsOf(this, plan, 'right', tables.right);
    return { isUnique: right.isUnique, neverNull: left.neverNull && right.neverNull };
  }

  store(hint: string, query: Sql): Promise<Sql> {
    return this.tables.store(hint, query);
  }

  async storePairs(pages: AsyncIterable<[string, string][]>): Promise<Sql> {
    // Each page would compare the whole tables again.
    if (!this.tables.areAllHeld) throw notOnPostgres('pair so many unequal rows within a tolerance', 'Set a key');
    const pairs: [string, string][][] = [];
    for await (const page of pages) pairs.push(page);
    const column = (at: 0 | 1): Sql =>
      sql`unnest(${literal(`{${pairs.flatMap((page) => page.map((pair) => pair[at])).join()}}`)}::int8[])`;
    return this.tables.define('pairs', sql`select ${column(0)} as place, ${column(1)} as partner`);
  }

  async values(query: Sql): Promise<Row[]> {
    const { fields, rows } = await this.tables.run(query);
    return rows.map((row) => Object.fromEntries(fields.map(({ name }, index) => [name, asCell(row[index])])));
  }

  async tuples(query: Sql): Promise<Cell[][]> {
    return (await this.tables.run(query)).rows.map((row) => row.map(asCell));
  }
}

function asCell(value: unknown): Cell {
  if (Array.isArray(value)) return value.map(asCell);
  return typeof value === 'number' && !Number.isFinite(value) ? String(value) : (value as Cell);
}

/** Sets up the transaction, and tells whether values are spelt as in an extract. A view needs the role's own settings. */
async function prepare(session: PostgresSession, pins: PostgresPin[]): Promise<boolean> {
  let hasView = false;
  for (const pin of pins) hasView ||= await isPostgresView(session, pin);
  if (!hasView) await fixSpelling(session);
  const { encoding, digits } = only(
    await session.rows<{ encoding: string; digits: number }>(sql`
      select current_setting('server_encoding') as encoding, current_setting('extra_float_digits')::integer as digits,
        set_config('jit', 'off', true),
        case when pg_size_bytes(current_setting('work_mem')) < pg_size_bytes(${literal(WORK_MEMORY)})
          then set_config('work_mem', ${literal(WORK_MEMORY)}, true) end`),
  );
  if (encoding !== 'UTF8') throw notOnPostgres(`order text by its code points in the encoding ${encoding}`);
  if (digits < 1) throw notOnPostgres('give all digits of a float beside a view, as `extra_float_digits` is below 1');
  return !hasView;
}
