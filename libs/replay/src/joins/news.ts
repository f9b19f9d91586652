import { literal, only, sql, type Engine, type Sql } from '#engine';
import type { Matches } from './count-matches.js';

/** Some of a join's rows, by their keys. */
export interface Tally {
  rows: number;
  keyCount: number;
  /** Those with most rows. */
  keys: (string | null)[][];
  /** Each `key` with its `amount` of rows. */
  byKey: Sql;
}

/** How a join's rows fare now, less how they fared before. */
export interface News {
  /** The rows that were not there before. */
  arrived: number;
  /** The rows that newly have no match: those that the `former` lookup would have matched, and the others. */
  lost: Tally;
  unknown: Tally;
  /** The rows that the join adds, beyond those that it added for the same row or key before. */
  added: Tally;
}

const KEYS_KEPT = 5;

/** `former` is the same rows as `now`, against the lookup as it was. With no `before`, everything is news. */
export async function newsOf(engine: Engine, now: Matches, before?: Matches, former: Matches = now): Promise<News> {
  const was = before?.table ?? sql`(from ${now.table} limit 0)`;
  const id = await identity(engine, now.table, was);
  const compared = sql`(
    select now.key, greatest(now.copies - coalesce(same.copies, 0), 0) as arrived,
      if(now.matches = 0, greatest(now.copies - coalesce(same.unmatched, 0), 0), 0) as missed,
      now.match_id in (select match_id from ${former.table} where matches > 0) as was_known,
      now.copies * greatest(now.kept - greatest(coalesce(same.kept, alike.kept, 1), 1), 0) as added
    from (
      select ${id} as id, match_id, key, matches, kept, sum(copies) as copies from ${now.table} group by all) now
    left join (
      select ${id} as id, sum(copies) as copies, sum(copies) filter (matches = 0) as unmatched, max(kept) as kept
      from ${was} group by id) same on same.id = now.id
    left join (select key, max(kept) as kept from ${was} group by key) alike on alike.key = now.key)`;
  const table = engine.uniqueName('join_news');
  await engine.run(sql`create temp table ${table} as from ${compared} where arrived + missed + added > 0`);
  const { arrived } = only(
    await engine.rows<{ arrived: number }>(sql`select coalesce(sum(arrived), 0)::double as arrived from ${table}`),
  );
  return {
    arrived,
    lost: await tally(engine, table, sql`if(was_known, missed, 0)`),
    unknown: await tally(engine, table, sql`if(was_known, 0, missed)`),
    added: await tally(engine, table, sql`added`),
  };
}

/**
 * What tells an old row from a new one. Where no row has left by what the condition reads, that is enough, and it
 * overlooks a rewrite of other columns, such as a time of loading.
 */
async function identity(engine: Engine, now: Sql, was: Sql): Promise<Sql> {
  const departed = await engine.rows(sql`
    select 1 from (select match_id, copies from ${now} union all select match_id, -copies from ${was})
    group by match_id having sum(copies) < 0 limit 1`);
  return departed.length === 0 ? sql`match_id` : sql`row_id`;
}

async function tally(engine: Engine, table: Sql, amount: Sql): Promise<Tally> {
  const byKey = sql`(select key, sum(${amount}) as amount from ${table} group by key having amount > 0)`;
  const most = await engine.rows<{ key: (string | null)[]; total: number; keys: number }>(sql`
    select key, (sum(amount) over ())::double as total, (count(*) over ())::double as keys
    from ${byKey} order by amount desc, key limit ${literal(KEYS_KEPT)}`);
  return { rows: most[0]?.total ?? 0, keyCount: most[0]?.keys ?? 0, keys: most.map(({ key }) => key), byKey };
}
