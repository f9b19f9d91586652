import { join, literal, only, sql, type Engine, type Sql } from '#engine';
import type { Plan } from '#model';
import { comparedRows, valueOf } from '#query';
import { fileAt, type Table } from '#sources';
import { DUCKDB } from '../dialect.js';
import { headOf } from './cut.js';

/** Keys are unique if they are `rising` throughout, or in `runs` that do not overlap, as in sorted files in any order. */
export type KeyOrder = 'rising' | 'runs' | 'unknown';

const GLANCE_ROWS = 2000;
/** Shuffled keys pass this within their first row group, which ends the scan. */
const MOST_RUNS = 10_000;

/**
 * Starts a scan of the key of some `comparedRows`, which takes one core, and gives the wait for its answer. With
 * `byFile`, the rows have an `address`, and each file starts a run: the keys of one file may lie between two others'.
 */
export async function beginKeyOrder(
  engine: Engine,
  plan: Plan,
  rows: Sql,
  byFile: boolean,
): Promise<() => Promise<KeyOrder>> {
  const file = fileAt(sql`address`);
  const edges = sql`
    select whole, previous, following is null as is_last, whole is null or previous is null or previous >= whole or is_next_file as is_start
    from (
      select whole, lag(whole) over () as previous, lead(whole) over () as following,
        ${byFile ? sql`lag(${file}) over () <> ${file}` : sql`false`} as is_next_file
      from (select ${wholeKey(plan)} as whole, * from ${rows}))
    where is_start or is_last limit ${literal(MOST_RUNS)}`;
  const result = await engine.begin(sql`
    select case
      when edges = ${literal(MOST_RUNS)} or has_null or len(starts) <> len(ends) then 'unknown'
      when len(starts) = 1 then 'rising'
      when list_bool_and([ends[run] < starts[run + 1] for run in range(1, len(starts))]) then 'runs'
      else 'unknown' end
    from (
      select count(*) as edges, count(whole) < count(*) as has_null, list_sort(list(whole) filter (is_start)) as starts,
        list_sort(list_concat(list(previous) filter (is_start and previous is not null), list(whole) filter (is_last))) as ends
      from (${edges}))`);
  return async () => only((await result()).getRows())[0] as KeyOrder;
}

/** Whether the left table is one file whose first keys rise. */
export async function startsToRise(engine: Engine, plan: Plan, table: Table): Promise<boolean> {
  if (table.files.length !== 1) return false;
  const head = comparedRows(
    DUCKDB,
    plan,
    'left',
    table.relation(headOf({ files: table.files, spans: [] }, GLANCE_ROWS)),
  );
  const falls = sql`select 1 from (select ${wholeKey(plan)} as whole from ${head}) qualify lag(whole) over () >= whole`;
  return (await engine.rows(sql`${falls} limit 1`)).length === 0;
}

function wholeKey({ key }: Plan): Sql {
  if (key.length === 1) return valueOf(only(key));
  return sql`create_sort_key(${join(key.map((column) => sql`${valueOf(column)}, 'asc nulls last'`))})`;
}
