import { join, literal, name, only, sql, type Sql } from '#engine';
import type { PostgresResult, PostgresSession } from '#sources';
import { notOnPostgres } from './refusal.js';
import { faultOf, postgresText } from './statements.js';

/** The most that one table may take of the server's memory. */
const MAX_HELD_CELLS = 5_000_000;
const MAX_HELD_BYTES = 64 * 2 ** 20;

/** Each type of the dialect, with its OID and that of its array. */
const TYPES: [Sql, number, number][] = [
  [sql`boolean`, 16, 1000],
  [sql`bytea`, 17, 1001],
  [sql`int8`, 20, 1016],
  [sql`int2`, 21, 1005],
  [sql`int4`, 23, 1007],
  [sql`text`, 25, 1009],
  [sql`float4`, 700, 1021],
  [sql`float8`, 701, 1022],
  [sql`date`, 1082, 1182],
  [sql`time`, 1083, 1183],
  [sql`timestamp`, 1114, 1115],
  [sql`numeric`, 1700, 1231],
  [sql`uuid`, 2950, 2951],
];
const TEXT = 25;

/**
 * Runs queries, and gives them tables although the transaction may create none. Each is a `with` clause of the queries
 * that name it. A small one is worked out once and held on the server, each column as an array in a setting that ends
 * with the transaction. A large one is worked out for each query again, from the same snapshot.
 */
export class StoredTables {
  /** Whether every table so far is small. */
  areAllHeld = true;
  private readonly clauses: { label: string; text: string }[] = [];

  constructor(private readonly session: PostgresSession) {}

  async run(query: Sql): Promise<PostgresResult> {
    const own = postgresText(query);
    const used: string[] = [];
    for (const { label, text } of this.clauses.toReversed())
      if ([own, ...used].some((user) => user.includes(label))) used.unshift(`${label} as (${text})`);
    try {
      // The planner knows nothing of a stored table's values, and would scan a user's table once for each of its rows.
      await this.session.result(`set local enable_nestloop to ${used.length > 0 ? 'off' : 'default'}`);
      return await this.session.result(used.length > 0 ? `with ${used.join(', ')} ${own}` : own);
    } catch (error) {
      throw faultOf(error);
    }
  }

  async store(hint: string, query: Sql): Promise<Sql> {
    const { fields } = await this.run(sql`select * from (${query}) limit 0`);
    const columns = fields.map(({ name: label, dataTypeID }, index) => {
      const [type, scalar] = TYPES.find(([, ...ids]) => ids.includes(dataTypeID)) ?? [];
      if (!type) throw notOnPostgres(`keep a value of the type ${dataTypeID}`);
      const setting = literal(`driftline.table${this.clauses.length}_${index}`);
      const texts = sql`(select current_setting(${setting}))`;
      const isList = dataTypeID !== scalar;
      const value = isList ? sql`unnest(${texts}::text[])::${type}[]` : sql`unnest(${texts}::${type}[])`;
      const array = sql`array_agg(${name(label)}${isList ? sql`::text` : sql``}) filter (where bytes_so_far <= ${literal(MAX_HELD_BYTES)})`;
      return {
        label: name(label),
        write: sql`set_config(${setting}, coalesce(${array}::text, '{}'), true) is null`,
        read: sql`${value} ${scalar === TEXT ? sql`collate "C"` : sql``} as ${name(label)}`,
      };
    });
    const mostRows = Math.floor(MAX_HELD_CELLS / columns.length);
    const { rows: found } = await this.run(sql`
      select count(*), max(bytes_so_far), array[${join(columns.map(({ write }) => write))}]
      from (
        select *, sum(octet_length(first_rows::text)) over (rows unbounded preceding) as bytes_so_far
        from (select * from (${query}) limit ${literal(mostRows + 1)}) first_rows)`);
    const [rows, bytes] = only(found).map(Number) as [number, number];
    const isHeld = rows <= mostRows && bytes <= MAX_HELD_BYTES;
    this.areAllHeld &&= isHeld;
    // The series tells the planner how many rows there are.
    const held = sql`select ${join(columns.map(({ label }) => label))}
      from (select ${join(columns.map(({ read }) => read))}, generate_series(1, ${literal(rows)}))`;
    return this.define(hint, isHeld ? held : query);
  }

  /** A table that is this query. */
  define(hint: string, query: Sql): Sql {
    const table = name(`${hint}_${this.clauses.length}`);
    this.clauses.push({ label: postgresText(table), text: postgresText(query) });
    return table;
  }
}
