import { join, literal, sql, type Sql } from '#engine';
import { cellOf, listed, type PlannedColumn } from '#model';
import { readValues } from '#engines';
import { changedIn, sideValueOf } from '#query';
import { same } from '#query';
import { both, valueOf } from '#query';
import { isNearlyAll, MIN_ROWS, type Claim, type Edits, type Evidence } from './claim.js';
import { isQuotable, type Segment } from './segments.js';
import { shown } from './wording.js';

export interface Remap extends Claim {
  /** A table of `before` and `after`, with one row for each old value. */
  mapping: Sql;
}

const MAX_COLUMNS = 8;
const MAX_ENTRIES = 30;
const MAX_SHOWN_LENGTH = 50;

/** The columns in which a few old values each became one new value. */
export async function findRemaps({ engine, workspace }: Evidence, { relation, columns }: Edits): Promise<Remap[]> {
  const quotable = columns.filter(({ column }) => isQuotable(column));
  if (quotable.length === 0) return [];
  // An estimate is enough to spare a column of mostly different values from being grouped.
  const estimates = quotable.map(
    ({ column }) => sql`approx_count_distinct(hash(${sideValueOf(column, 'left')}, ${sideValueOf(column, 'right')}))
      filter (${changedIn(column)})`,
  );
  const [pairs] = (await engine.read(sql`select ${join(estimates)} from ${relation}`)).getRows();
  const likely = quotable.filter(
    ({ changed }, index) => Number(pairs![index]) <= Math.min(changed / 2, 2 * MAX_ENTRIES + changed / 7),
  );

  const remaps: Remap[] = [];
  for (const { column, changed } of likely.slice(0, MAX_COLUMNS)) {
    const { left, right } = both((side) => sideValueOf(column, side));
    const mapping = await workspace.store(
      'mapping',
      sql`select ${left} as before, ${right} as after, count(*) as copies from ${relation}
          where ${changedIn(column)} and ${left} is not null group by before, after having copies > 1
          qualify row_number() over (partition by before order by copies desc, after) = 1
          order by copies desc, before limit ${literal(MAX_ENTRIES)}`,
    );
    const entries = await readValues(engine, sql`from ${mapping} order by copies desc, before`);
    const rows = entries.reduce((sum, { copies }) => sum + Number(copies), 0);
    if (!isNearlyAll(rows, changed) || rows < MIN_ROWS * entries.length) continue;
    const changes = entries.map(({ before = null, after = null }) =>
      [before, after]
        .map((value) => shown(cellOf(value, column.form, MAX_SHOWN_LENGTH), column.form.kind === 'text'))
        .join(' became '),
    );
    remaps.push({
      pattern: 'remapped',
      columns: [column],
      relation: sql`(from ${relation} semi join ${mapping}
        on ${changedIn(column)} and ${left} = before and ${same(right, sql`after`)})`,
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
  { engine, compared, narrowed }: Evidence,
  remaps: Remap[],
  segments: Map<Claim, Segment>,
  removed: Sql,
): Promise<Remap[]> {
  if (remaps.length === 0) return [];
  const counts = remaps.flatMap((remap) => {
    const value = valueOf(remap.columns[0]!);
    const inSegment = segments.get(remap)?.holds ?? sql`true`;
    return [
      sql`sum(weight) filter (${value} in (select before from ${remap.mapping}) and ${inSegment})`,
      sql`count_if(${value} in (select after from ${remap.mapping}))`,
    ];
  });
  const used = new Set<PlannedColumn>(
    remaps.flatMap((remap) => [...remap.columns, segments.get(remap)?.column ?? remap.columns[0]!]),
  );
  const gone = narrowed?.widen(removed, 'left', [...used]) ?? removed;
  const result = await engine.read(sql`
    select ${join(counts)} from (
      select 1 as weight, ${join([...used].map(valueOf))} from ${compared.left}
      union all select -1, ${join([...used].map((column) => sideValueOf(column, 'left')))} from ${gone})`);
  const totals = result.getRows()[0]!.map(Number);
  return remaps.filter(({ rows }, index) => isNearlyAll(rows, totals[2 * index]!) || totals[2 * index + 1] === 0);
}
