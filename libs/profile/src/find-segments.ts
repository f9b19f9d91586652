import { join, literal, name, sql, type Engine, type Sql } from '#engine';
import { cellOf, formOf, segmentKey, type Row } from '#model';
import { columnAt, type Table } from '#sources';
import { canonical } from '#query';
import { readValues } from '#engines';
import { all, same } from '#query';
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
 * with the lesser values comes first. The result can be read for as long as the engine is open.
 */
export async function findSegments(
  engine: Engine,
  table: Table,
  { by, most, followed }: { by: string[]; most: number; followed: Row[] },
): Promise<FoundSegments> {
  const columns = by.map((column, place) => {
    const index = table.columns.findIndex((other) => other.name === column);
    const { type } = table.columns[index]!;
    const form = formOf(type);
    return { column, form, value: canonical(columnAt(index), type, form), label: `by${place}` };
  });
  const labels = columns.map(({ label }) => name(label));
  const [ranked, kept] = [engine.uniqueName('segments'), engine.uniqueName('kept_segments')];
  await engine.run(sql`
    create temp table ${ranked} as
    select *, row_number() over (order by size desc, ${join(labels)}) as place, count(*) over () as total
    from (
      select ${join(columns.map(({ value, label }) => sql`${value} as ${name(label)}`))}, count(*) as size
      from ${table.relation()} group by ${join(labels)})`);

  const sought = new Map(followed.map((values) => [segmentKey(values, by), values]));
  const chosen: { place: number; rows: number; values: Row }[] = [];
  let total = 0;
  let read = 0;
  do {
    const last = read + (read === 0 ? most : PAGE);
    const batch = await readValues(
      engine,
      sql`select * from ${ranked} where place > ${literal(read)} and place <= ${literal(last)} order by place`,
    );
    for (const row of batch) {
      const values = Object.fromEntries(columns.map(({ column, form, label }) => [column, cellOf(row[label]!, form)]));
      const place = Number(row['place']);
      if (sought.delete(segmentKey(values, by)) || place <= most)
        chosen.push({ place, rows: Number(row['size']), values });
      total = Number(row['total']);
    }
    read = last;
  } while (read < total && sought.size > 0);

  await engine.run(sql`
    create temp table ${kept} as
    select ${join(labels)}, row_number() over (order by place) - 1 as segment
    from ${ranked} where place in (${join([0, ...chosen.map(({ place }) => place)].map(literal))})`);
  await engine.run(sql`drop table ${ranked}`);
  const matches: Sql = all(columns.map(({ value, label }) => same(value, name(label))));
  return {
    segmented: true,
    relation: (options) => sql`(select * from ${table.relation(options)} join ${kept} on ${matches})`,
    rows: chosen.map(({ rows }) => rows),
    values: chosen.map(({ values }) => values),
    total,
    gone: [...sought.values()],
  };
}
