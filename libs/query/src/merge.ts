import { join, literal, sql, type Sql } from '#engine';
import type { Gauge, Plan, Side } from '#model';
import { isNear, measures, outline, type Measure } from './closeness.js';
import type { Connection } from './connection.js';
import { valueOf, valueOrder } from './rows.js';

const PAGE_ROWS = 50_000;

/** A row's place in value order, the group of rows with its outline, and its measures for each gauge. */
type Candidate = [place: string, group: string, side: Side, ...measures: (Measure[] | null)[]];

/**
 * Adds the column `pair` to rows that have a `side`: a left and a right row share one when a tolerance makes them
 * equal. Rows with the same outline are merged in value order. Each step of a merge depends on the one before, which
 * SQL cannot say, so the rows' measures pass through here a page at a time.
 */
export async function mergeWithinTolerance(connection: Connection, plan: Plan, rows: Sql): Promise<Sql> {
  const { dialect } = connection;
  const outlines = join(plan.values.map((column) => outline(valueOf(column), column.form, column.tolerance, dialect)));
  const sorted = await connection.store(
    'sorted',
    sql`select *, row_number() over (order by outline_group, ${valueOrder(plan.values, dialect)}) as place
        from (select *, dense_rank() over (order by ${outlines}) as outline_group from ${rows})`,
  );
  const gauged = plan.values.flatMap((column) => column.tolerance.gauges.map((gauge) => ({ column, gauge })));
  const lists = gauged.map(({ column, gauge }) => measures(valueOf(column), column.form, gauge, dialect));
  const candidates = await connection.store(
    'candidates',
    sql`select ${join([sql`place, outline_group, side`, ...lists.map((list, index) => sql`${list} as measures${literal(index)}`)])}
        from ${sorted}
        where outline_group in (select outline_group from ${sorted} group by outline_group having min(side) <> max(side))
        order by place`,
  );

  const merge = merger(gauged.map(({ gauge }) => gauge));
  async function* pairs(): AsyncGenerator<[string, string][]> {
    const [extent] = await connection.values(sql`select max(place) as last from ${candidates}`);
    for (let first = 1; first <= Number(extent?.['last']); first += PAGE_ROWS) {
      const query = sql`select * from ${candidates}
        where place between ${literal(first)} and ${literal(first + PAGE_ROWS - 1)} order by place`;
      const page = ((await connection.tuples(query)) as Candidate[]).flatMap(merge);
      if (page.length > 0) yield page;
    }
  }
  const matches = await connection.storePairs(pairs());
  return sql`(select *, coalesce(partner, place) as pair from ${sorted} left join ${matches} using (place))`;
}

/** Takes the rows of both sides in one order, and gives the places of each pair as its later row arrives. */
function merger(gauges: Gauge[]): (row: Candidate) => [string, string][] {
  // Rows of one side and group that no row of the other side has reached yet.
  let waiting: Candidate[] = [];
  let next = 0;
  return (row) => {
    const [place, group, side] = row;
    for (let head = waiting[next]; head && head[1] === group && head[2] !== side; head = waiting[next]) {
      next++;
      if (side === 'right' ? allNear(head, row, gauges) : allNear(row, head, gauges)) return [[place, head[0]]];
    }
    if (waiting[next]?.[1] !== group) [waiting, next] = [[], 0];
    waiting.push(row);
    return [];
  };
}

function allNear([, , , ...left]: Candidate, [, , , ...right]: Candidate, gauges: Gauge[]): boolean {
  return gauges.every((gauge, index) =>
    (left[index] ?? []).every((measure, at) => isNear(measure, right[index]?.[at] ?? null, gauge)),
  );
}
