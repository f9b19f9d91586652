import { join, literal, sql, type Sql } from '#engine';
import { cellOf, listed, type PlannedColumn } from '#model';
import { aggregateEach, both, changedIn, matching, same, sideValueOf, valueOf } from '#query';
import { isNearlyAll, MIN_ROWS, type Claim, type Edits, type Evidence } from './claim.js';
import { isQuotable, type Segment } from './segments.js';
import { shown } from './wording.js';

export interface Remap extends Claim {
  columns: [PlannedColumn];
  /** A table of `before` and `after`, with one row for each old value. */
  mapping: Sql;
}

const HASH = { kind: 'integer', bits: 64, signed: false } as const;
const MAX_COLUMNS = 8;
const MAX_ENTRIES = 30;
const MAX_SHOWN_LENGTH = 50;

/** The columns in which a few old values each became one new value. */
export async function findRemaps({ connection }: Evidence, { relation, columns }: Edits): Promise<Remap[]> {
  const quotable = columns.filter(({ column }) => isQuotable(column));
  const { dialect } = connection;
  // An estimate is enough to spare a column of mostly different values from being grouped.
  const estimateOf = ({ column }: Edits['columns'][number]): Sql =>
    sql`${dialect.aggregates.estimate(dialect.hash([sideValueOf(column, 'left'), sideValueOf(column, 'right')]), HASH)}
      filter (where ${changedIn(column)})`;
  const likely = (await aggregateEach(connection, quotable, estimateOf, relation)).filter(
    ([{ changed }, pairs]) => Number(pairs) <= Math.min(changed / 2, 2 * MAX_ENTRIES + changed / 7),
  );

  const remaps: Remap[] = [];
  for (const [{ column, changed }] of likely.slice(0, MAX_COLUMNS)) {
    const { left, right } = both((side) => sideValueOf(column, side));
    const mapping = await connection.store(
      'mapping',
      sql`select before, after, copies from (
            select *, row_number() over (partition by before order by copies desc, ${dialect.sortKey(sql`after`, column.form)}) as place
            from (select ${left} as before, ${right} as after, count(*) as copies from ${relation}
              where ${changedIn(column)} and ${left} is not null group by ${left}, ${right} having count(*) > 1))
          where place = 1 order by copies desc, before limit ${literal(MAX_ENTRIES)}`,
    );
    const [was, now] = [dialect.readable(sql`before`, column.form), dialect.readable(sql`after`, column.form)];
    const entries = await connection.values(
      sql`select ${was} as was, ${now} as became, copies from ${mapping} order by copies desc, before`,
    );
    const rows = entries.reduce((sum, { copies }) => sum + Number(copies), 0);
    if (!isNearlyAll(rows, changed) || rows < MIN_ROWS * entries.length) continue;
    const changes = entries.map(({ was: before = null, became: after = null }) =>
      [before, after]
        .map((value) => shown(cellOf(value, column.form, MAX_SHOWN_LENGTH), column.form.kind === 'text'))
        .join(' became '),
    );
    const isMapped = sql`${changedIn(column)} and ${left} = before and ${same(right, sql`after`)}`;
    remaps.push({
      pattern: 'remapped',
      columns: [column],
      relation: sql`(select * from ${matching(dialect, relation, 'semi', mapping, isMapped)})`,
      rows,
      side: 'left',
      text: `${column.name} was remapped${column.masked ? '' : ` (${listed(changes)})`}`,
      changed,
      mapping,
    });
  }
  return remaps;
}

/**
 * Any edits to a column of two values look like a mapping. A real one either brings values that are new to the
 * column, or takes nearly every row that had an old value, within its segment.
 */
export async function consistentRemaps(
  { connection, allRows, widen }: Evidence,
  remaps: Remap[],
  segments: Map<Claim, Segment>,
  removed: Sql,
): Promise<Remap[]> {
  if (remaps.length === 0) return [];
  const used = [...new Set(remaps.flatMap((remap) => [remap.columns, segments.get(remap)?.column ?? []].flat()))];
  const rows = sql`(
    select 1 as weight, ${join(used.map(valueOf))} from ${await allRows('left', used)}
    union all select -1, ${join(used.map((column) => sideValueOf(column, 'left')))} from ${widen(removed, 'left', used)})`;
  const countsOf = (remap: Remap): Sql => {
    const isAmong = (end: Sql): Sql => sql`${valueOf(remap.columns[0])} in (select ${end} from ${remap.mapping})`;
    const had = sql`sum(case when ${isAmong(sql`before`)} and ${segments.get(remap)?.holds ?? sql`true`} then weight end)`;
    return connection.dialect.list([had, sql`count_if(${isAmong(sql`after`)})`]);
  };
  return (await aggregateEach(connection, remaps, countsOf, rows)).flatMap(([remap, counts]) => {
    const [had, hadNew] = [counts].flat();
    return isNearlyAll(remap.rows, Number(had)) || Number(hadNew) === 0 ? [remap] : [];
  });
}
