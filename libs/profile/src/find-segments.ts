import { join, literal, name, sql, type Sql } from '#engine';
import { cellOf, segmentKey, type Row } from '#model';
import { joinedOn, type Connection, type OpenTable } from '#query';
import { profiledColumns } from './columns.js';
import type { Groups } from './groups.js';

/** An earlier segment is known only as a report shows it, so the smaller ones are read in pages to find it. */
const PAGE = 50_000;

export interface FoundSegments extends Groups {
  /** Of each group. */
  values: Row[];
  /** How many segments the table has. */
  total: number;
  /** The followed segments that have no rows. */
  gone: Row[];
}

/**
 * A table's `most` largest segments, and then those of `followed` that it still has. Of two that are as large, the one
 * with the lesser values comes first. The result can be read for as long as the connection is open.
 */
export async function findSegments(
  connection: Connection,
  table: OpenTable,
  { by, most, followed }: { by: string[]; most: number; followed: Row[] },
): Promise<FoundSegments> {
  const { dialect } = connection;
  const columns = by
    .flatMap((column) =>
      profiledColumns(dialect, table, { columns: [table.columns.findIndex((one) => one.name === column)] }),
    )
    .map((column, place) => ({ ...column, label: name(`by${place}`), shown: `shown${place}` }));
  const labels = columns.map(({ label }) => label);
  const order = join(columns.map(({ label, form }) => dialect.sortKey(label, form)));
  const ranked = await connection.store(
    'segments',
    sql`select *, row_number() over (order by size desc, ${order}) as place, count(*) over () as total
      from (
        select ${join(columns.map(({ value, label }) => sql`${value} as ${label}`))}, count(*) as size
        from ${table.relation()} group by ${join(labels.map((_, at) => literal(at + 1)))})`,
  );
  const readable = join(
    columns.map(({ label, form, shown }) => sql`${dialect.readable(label, form)} as ${name(shown)}`),
  );

  const sought = new Map(followed.map((values) => [segmentKey(values, by), values]));
  const chosen: { place: number; rows: number; values: Row }[] = [];
  let total = 0;
  let read = 0;
  do {
    const last = read + (read === 0 ? most : PAGE);
    const batch = await connection.values(
      sql`select place, size, total, ${readable} from ${ranked} where place > ${literal(read)} and place <= ${literal(last)} order by place`,
    );
    for (const row of batch) {
      const values = Object.fromEntries(
        columns.map(({ name, form, shown }) => [name, cellOf(row[shown] ?? null, form)]),
      );
      const place = Number(row['place']);
      if (sought.delete(segmentKey(values, by)) || place <= most)
        chosen.push({ place, rows: Number(row['size']), values });
      total = Number(row['total']);
    }
    read = last;
  } while (read < total && sought.size > 0);

  const kept = await connection.store(
    'kept_segments',
    sql`
    select ${join(labels)}, row_number() over (order by place) - 1 as segment
    from ${ranked} where place in (${join([0, ...chosen.map(({ place }) => place)].map(literal))})`,
  );

  const own = columns.map(({ index }) => index);
  const matches: Sql = joinedOn(
    dialect,
    columns.map(({ value, label, form }) => [value, label, form]),
  );
  return {
    segmented: true,
    relation: (options) =>
      sql`(select * from ${table.relation({ ...options, columns: options?.columns?.concat(own) })} join ${kept} on ${matches})`,
    rows: chosen.map(({ rows }) => rows),
    values: chosen.map(({ values }) => values),
    total,
    gone: [...sought.values()],
  };
}
