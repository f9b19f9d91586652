import { join, literal, name, sql, zip } from '#engine';
import { isNumeric, type CountsTally } from '#model';
import type { Connection } from '#query';
import { MAX_COUNTED_VALUES, showsValues, type ProfiledColumn } from './columns.js';
import type { Groups } from './groups.js';
import { finiteDouble } from './numeric.js';

/**
 * For each column and each group, its values in order with their rows, or undefined where there are too many. Values
 * that may not be shown do not leave the engine, and are given as NULL.
 */
export async function countValues(
  connection: Connection,
  groups: Groups,
  columns: ProfiledColumn[],
): Promise<Map<ProfiledColumn, (CountsTally['counts'] | undefined)[]>> {
  if (columns.length === 0) return new Map();
  const { dialect } = connection;
  const labelled = columns.map((column, place) => ({ ...column, place, label: name(`value${place}`) }));
  const shown = labelled.filter(showsValues);
  const segment = groups.segmented ? [sql`segment`] : [];
  const places = labelled.map(({ label, place }) => sql`when ${label} is not null then ${literal(place)}`);
  const numbers = shown.flatMap(({ label, type }) => (isNumeric(type) ? [finiteDouble(dialect, label, type)] : []));
  const readable = shown.map(
    ({ label, form, place }) => sql`${dialect.readable(label, form)} as ${name(`shown${place}`)}`,
  );
  // Unlike a histogram, a grouping spills to disk if a column turns out to have millions of values.
  const found = await connection.values(sql`
    select ${join([...segment, sql`place, size, coalesce(${join([...numbers, sql`null::double`])}) as number`, ...readable])}
    from (
      select *, row_number() over (partition by ${join([...segment, sql`place`])} order by place) as seen
      from (
        select ${join([...segment, ...labelled.map(({ label }) => label)])}, case ${join(places, sql` `)} end as place, count(*) as size
        from (select ${join([...segment, ...labelled.map(({ value, label }) => sql`${value} as ${label}`)])} from ${groups.relation()})
        group by grouping sets (${join(labelled.map(({ label }) => sql`(${join([...segment, label])})`))}))
      where place is not null)
    where seen <= ${literal(MAX_COUNTED_VALUES + 1)}
    order by ${join([sql`place`, ...shown.map(({ label }) => label)])}`);
  const lists = columns.map(() => groups.rows.map((): CountsTally['counts'] => []));
  for (const row of found) {
    const [place, number] = [Number(row['place']), row['number'] as number | null];
    const list = lists[place]?.[Number(row['segment'] ?? 0)];
    list?.push([row[`shown${place}`] ?? null, Number(row['size']), number === null ? null : number + 0]);
  }
  return new Map(
    zip(
      columns,
      lists.map((ofGroups) => ofGroups.map((list) => (list.length > MAX_COUNTED_VALUES ? undefined : list))),
    ),
  );
}
