import { join, literal, name, only, sql, type Sql } from '#engine';
import type { Bench } from './bench.js';
import type { Lookup } from './read-joins.js';

/** How each row of a join's one side fared. */
export interface Matches {
  /**
   * Each distinct row (`row_id`) with its `copies`, a hash of all that the condition reads of it (`match_id`), its
   * `key` as a list of texts, its `matches`, and how many of them the query's `WHERE` keeps (`kept`).
   */
  table: Sql;
  rows: number;
  unmatched: number;
  /** The rows that the join adds. */
  extra: number;
  /** Whether so many keys have several matches that the join must be meant to repeat rows. */
  isToMany: boolean;
}

const TO_MANY_SHARE = 0.25;

const allOf = (terms: Sql[]): Sql => join([sql`true`, ...terms], sql` and `);

/** Runs the join's own condition, with the `held` inputs as they were. */
export async function countMatches(bench: Bench, seen: Lookup, held: readonly string[]): Promise<Matches | undefined> {
  const { rows, lookup, condition } = seen;
  const count = (terms: Sql[]): Sql => sql`(select count(*) from ${lookup.from} where ${allOf(terms)})`;
  const filters = [...lookup.filters, ...seen.filters];
  const kept = seen.repeats ? count([condition, ...filters]) : sql`1`;
  // The spaces keep these names apart from the user's columns.
  const query = sql`
    select "a row" as row_id, "its match" as match_id, "its key" as key, "its matches" as matches,
      ${seen.repeats && filters.length === 0 ? sql`"its matches"` : sql`"it keeps"`} as kept, count(*) as copies
    from (
      select hash(*columns(*)) as "a row", hash(${join([sql`0`, ...rows.read])}) as "its match",
        [${join(rows.key.map(({ value }) => sql`${value}::varchar`))}]::varchar[] as "its key",
        ${count([condition])} as "its matches", ${filters.length > 0 ? kept : sql`1`} as "it keeps"
      from ${rows.from} where ${allOf(rows.filters)})
    group by all`;
  const result = await bench.run(seen.scoped(query), held);
  if (!result) return undefined;
  const totals = await bench.engine.rows<Omit<Matches, 'table'>>(sql`
    select coalesce(sum(copies), 0)::double as "rows",
      coalesce(sum(copies) filter (matches = 0), 0)::double as unmatched,
      coalesce(sum(copies * (kept - 1)) filter (kept > 1), 0)::double as extra,
      count(distinct key) filter (kept > 1) > ${literal(TO_MANY_SHARE)} * count(distinct key) filter (kept > 0)
        as ${name('isToMany')}
    from ${result.table}`);
  return { table: result.table, ...only(totals) };
}
