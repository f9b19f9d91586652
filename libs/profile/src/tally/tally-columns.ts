import { join, literal, name, sql, type Engine, type Sql } from '#engine';
import { isNumeric, type ColumnTally, type CountsTally, type NumbersTally, type Row, type SketchTally } from '#model';
import type { Table } from '#sources';
import { readValues } from '#engines';
import { wholeOf, type Groups } from '../groups.js';
import { POINTS } from './merge-numbers.js';
import {
  finiteDouble,
  numericAggregates,
  numericProfile,
  rangeAggregates,
  rangeOf,
  unscaledOf,
  withDraws,
} from '../numeric.js';
import { MAX_COUNTED_VALUES, scan, showsValues, SMALL_TABLE_ROWS, type ProfiledColumn } from '../profile-columns.js';
import { estimateAggregate, estimateOf, sketchAggregate, sketchOf } from './sketch.js';

/** A column is given a try at being counted up to this estimate, which can be far out. */
export const MAX_ESTIMATE_TO_COUNT = 1.5 * MAX_COUNTED_VALUES;
const GLANCE_ROWS = 30_000;

export type Tallies = Map<ProfiledColumn, ColumnTally>;

/**
 * Tallies the columns of a large table. A glance at its first rows says which seem to have few values: counting those
 * tells all about them. The glance only saves work, and changes no result.
 */
export async function tallyColumns(engine: Engine, table: Table, columns: ProfiledColumn[]): Promise<Tallies> {
  const whole = wholeOf(table);
  const glances = await scan(
    engine,
    whole,
    sql`(from ${firstRows(table)} limit ${literal(GLANCE_ROWS)})`,
    columns.map(({ value, type }) => ({ estimate: estimateAggregate(value, type) })),
  );
  const likely = columns.filter((_, index) => {
    const estimate = Number(glances[index]![0]!['estimate']);
    return estimate > 0 && estimate <= MAX_COUNTED_VALUES;
  });
  const counted = await countValues(engine, whole, likely);
  const sketched = await sketchColumns(
    engine,
    whole,
    columns.filter((column) => !counted.has(column)),
  );
  const overlooked = [...sketched].flatMap(([column, { sketch }]) =>
    !likely.includes(column) && estimateOf(sketch) <= MAX_ESTIMATE_TO_COUNT ? [column] : [],
  );
  return new Map([...sketched, ...counted, ...(await countValues(engine, whole, overlooked))]);
}

/** DuckDB 2.0.0 reads far past a `limit`, so the scan itself is narrowed. */
function firstRows(table: Table): Sql {
  if (!table.chunksOf) return table.relation();
  const file = table.files.reduce((largest, other) => (other.rows > largest.rows ? other : largest));
  return table.relation({ files: [], spans: [{ file, first: 0, rows: GLANCE_ROWS }] });
}

/** Leaves out the columns that have too many values. Of one that may not show them, only their number is kept. */
export async function countValues(engine: Engine, whole: Groups, columns: ProfiledColumn[]): Promise<Tallies> {
  if (columns.length === 0) return new Map();
  const labels = columns.map((_, index) => name(`value${index}`));
  const places = labels.map((label, index) => sql`when ${label} is not null then ${literal(index)}`);
  const shown = columns.flatMap((column, index) => (showsValues(column) ? [labels[index]!] : []));
  const numbers = columns.flatMap((column, index) =>
    showsValues(column) && isNumeric(column.type) ? [finiteDouble(labels[index]!, column.type)] : [],
  );
  // Unlike a histogram, a grouping spills to disk if a column turns out to have millions of values.
  const found = await readValues(
    engine,
    sql`
      select ${join([sql`place, size, coalesce(${join([...numbers, sql`null::double`])}) as number`, ...shown])}
      from (
        select *, case ${join(places, sql` `)} end as place, count(*) as size
        from (select ${join(columns.map(({ value }, index) => sql`${value} as ${labels[index]!}`))} from ${whole.relation()})
        group by grouping sets (${join(labels.map((label) => sql`(${label})`))}))
      where place is not null
      qualify row_number() over (partition by place) <= ${literal(MAX_COUNTED_VALUES + 1)}
      order by ${join([sql`place`, ...shown])}`,
  );
  const lists = columns.map((): CountsTally['counts'] => []);
  for (const row of found) {
    const [place, number] = [Number(row['place']), row['number'] as number | null];
    lists[place]!.push([row[`value${place}`] ?? null, Number(row['size']), number === null ? null : number + 0]);
  }
  const tallies: Tallies = new Map();
  for (const [index, column] of columns.entries()) {
    const counts = lists[index]!;
    if (counts.length > MAX_COUNTED_VALUES) continue;
    const present = counts.reduce((sum, [, rows]) => sum + rows, 0);
    const hidden = { present, distinct: counts.length, sketch: '', min: null, max: null, numbers: null };
    tallies.set(column, showsValues(column) ? { counts } : hidden);
  }
  return tallies;
}

/** One scan of the columns, and one more of those with numbers, whose range it needs. */
export async function sketchColumns(
  engine: Engine,
  whole: Groups,
  columns: ProfiledColumn[],
  sampleSize: number = SMALL_TABLE_ROWS,
): Promise<Map<ProfiledColumn, SketchTally>> {
  const surveys = (await scan(engine, whole, whole.relation(), columns.map(survey))).map(([row]) => row!);
  const details = await scan(
    engine,
    whole,
    withDraws(whole),
    columns.map(({ value, type }, index) => {
      const range = rangeOf(surveys[index]!);
      return range ? numericAggregates(value, type, whole, [range], sampleSize, POINTS) : {};
    }),
  );
  return new Map(
    columns.map((column, index) => {
      const found: Row = { ...surveys[index], ...details[index]![0] };
      const { present, sketch, distinct, min = null, max = null } = found;
      const tally = { present: Number(present), sketch: sketchOf(sketch), min, max, numbers: numbersOf(found) };
      return [column, column.counted ? { ...tally, distinct: Number(distinct) } : tally];
    }),
  );
}

function survey(column: ProfiledColumn): Record<string, Sql> {
  const { value, type } = column;
  return {
    present: sql`count(${value})`,
    sketch: sketchAggregate(value, type),
    ...(column.counted && { distinct: sql`count(distinct ${value})` }),
    ...(showsValues(column) && { min: sql`min(${value})`, max: sql`max(${value})` }),
    ...(showsValues(column) && isNumeric(type) && rangeAggregates(value, type)),
  };
}

function numbersOf(found: Row): NumbersTally | null {
  const [range, profile] = [rangeOf(found), numericProfile(found)];
  if (!range || !profile) return null;
  const { quantiles, ...moments } = profile;
  return {
    ...range,
    ...moments,
    ...('exactSum' in found && { unscaledSum: String(unscaledOf(found['exactSum']!)) }),
    points: quantiles.map((quantile) => [quantile, range.count / POINTS]),
  };
}
