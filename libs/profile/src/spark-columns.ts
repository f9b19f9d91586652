import { join, literal, name, sql, type Sql } from '#engine';
import { isNumeric, type Cell, type ColumnProfile, type CountsTally, type DataType, type Row } from '#model';
import { SPARK } from '#engines';
import type { SparkWorkspace } from '#engines';
import { double } from '#query';
import { aggregateTogether, type Aggregates } from './aggregates.js';
import { profileOfTally } from './tally/column-tally.js';
import { frameOf, hasExactSum, numericProfile, QUANTILES, rangeOf, UNITS, type Range } from './numeric.js';
import { MAX_COUNTED_VALUES, showsValues, SMALL_TABLE_ROWS, type ProfiledColumn } from './profile-columns.js';
import { MAX_ESTIMATE_TO_COUNT } from './tally/tally-columns.js';

/** An estimated quantile's rank is off by at most the rows over this. */
const QUANTILE_ACCURACY = 10_000;

/**
 * The columns' profiles, by the same arithmetic as on DuckDB. The first scan finds each column's range and about how
 * many values it has. Two more count the values of those that have few, and sum the numbers.
 */
export async function profileSparkColumns(
  workspace: SparkWorkspace,
  relation: Sql,
  rows: number,
  columns: ProfiledColumn[],
): Promise<ColumnProfile[]> {
  const small = rows <= SMALL_TABLE_ROWS;
  const surveys = await scan(
    workspace,
    relation,
    columns.map((column) => survey(column, small)),
  );
  const hasFew = surveys.map(({ distinct, estimate }) =>
    distinct === undefined ? Number(estimate) <= MAX_ESTIMATE_TO_COUNT : Number(distinct) <= MAX_COUNTED_VALUES,
  );
  const [counted, details] = await Promise.all([
    countValues(
      workspace,
      relation,
      columns.filter((column, at) => hasFew[at] && showsValues(column)),
    ),
    scan(
      workspace,
      relation,
      columns.map((column, at) => detail(column, surveys[at]!, hasFew[at]!, small)),
    ),
  ]);
  return columns.map((column, at) => {
    const found: Row = { ...surveys[at], ...details[at] };
    const counts = counted.get(column);
    if (counts && counts.length <= MAX_COUNTED_VALUES) {
      const profile = profileOfTally(column, { counts }, rows);
      return small ? { ...profile, numeric: numericProfile(found) } : profile;
    }
    const { min = null, max = null } = found;
    const [present, exact] = [Number(found['present']), counts?.length ?? found['distinct']];
    const distinct = Math.min(Number(exact ?? found['estimate']), present);
    const profile = profileOfTally(column, { present, distinct, min, max, sketch: '', numbers: null }, rows);
    return { ...profile, distinctIsExact: exact !== undefined, numeric: numericProfile(found) };
  });
}

function survey(column: ProfiledColumn, small: boolean): Aggregates {
  const { value, type, form } = column;
  const number = finiteDouble(value, type);
  return {
    present: sql`count(${value})`,
    ...(small || column.counted
      ? { distinct: sql`count(distinct ${value})` }
      : { estimate: sql`approx_count_distinct(${value})` }),
    ...(showsValues(column) && {
      min: SPARK.readable(sql`min(${value})`, form),
      max: SPARK.readable(sql`max(${value})`, form),
      ...(isNumeric(type) && { finite: sql`count(${number})`, low: sql`min(${number})`, high: sql`max(${number})` }),
    }),
  };
}

function detail(column: ProfiledColumn, found: Row, hasFew: boolean, small: boolean): Aggregates {
  const { value, type } = column;
  // Values that may not be shown do not leave Spark.
  if (!showsValues(column)) return hasFew && !('distinct' in found) ? { distinct: sql`count(distinct ${value})` } : {};
  const range = rangeOf(found);
  return range ? numericAggregates(value, type, range, small) : {};
}

function numericAggregates(value: Sql, type: DataType, range: Range, small: boolean): Aggregates {
  const number = finiteDouble(value, type);
  const { scale, middle, reach } = frameOf(range);
  const scaled = sql`(${number} / ${double(scale)})`;
  const offset = sql`((${scaled} - ${double(middle)}) / ${double(reach)})`;
  const sum = (term: Sql, places = 0): Sql => sql`sum(${term}::decimal(38, ${literal(places)}))::string`;
  const total = (term: Sql): Sql => sum(sql`rint(${term} * ${double(UNITS)})::bigint`);
  const ranks = QUANTILES.map((_, index) => literal(Math.ceil(((index + 1) * range.count) / (QUANTILES.length + 1))));
  return {
    ...(hasExactSum(type)
      ? { exactSum: sum(value, type.kind === 'decimal' ? type.scale : 0) }
      : { scaledSum: total(scaled) }),
    offsets: total(offset),
    squares: total(sql`${offset} * ${offset}`),
    quantiles: small
      ? sql`transform(array(sort_array(collect_list(${number}))), sorted -> transform(array(${join(ranks)}), place -> element_at(sorted, place)))[0]`
      : sql`percentile_approx(${number}, array(${join(QUANTILES.map(double))}), ${literal(QUANTILE_ACCURACY)})`,
  };
}

function finiteDouble(value: Sql, type: DataType): Sql {
  const number = sql`${value}::double`;
  return type.kind === 'float' ? sql`(case when ${SPARK.isFinite(number)} then ${number} end)` : number;
}

/** Each column's values in order, with their rows. */
async function countValues(
  workspace: SparkWorkspace,
  relation: Sql,
  columns: ProfiledColumn[],
): Promise<Map<ProfiledColumn, CountsTally['counts']>> {
  if (columns.length === 0) return new Map();
  const labels = columns.map((_, index) => name(`value${index}`));
  const places = labels.map((label, index) => sql`when ${label} is not null then ${literal(index)}`);
  const numbers = columns.flatMap(({ type }, index) => (isNumeric(type) ? [finiteDouble(labels[index]!, type)] : []));
  const shown = columns.map(
    ({ form }, index) => sql`${SPARK.readable(labels[index]!, form)} as ${name(`shown${index}`)}`,
  );
  const found = await workspace.values(sql`
    select case ${join(places, sql` `)} end as place, size, coalesce(${join([...numbers, sql`null::double`])}) as number,
      ${join(shown)}
    from (
      select ${join(labels)}, count(*) as size
      from (select ${join(columns.map(({ value }, index) => sql`${value} as ${labels[index]!}`))} from ${relation})
      group by grouping sets (${join(labels.map((label) => sql`(${label})`))}))
    order by ${join(labels)}`);
  const lists = columns.map((): CountsTally['counts'] => []);
  for (const row of found) {
    const [place, number] = [row['place'] as number | null, row['number'] as number | null];
    if (place !== null)
      lists[place]!.push([row[`shown${place}`] as Cell, Number(row['size']), number === null ? null : number + 0]);
  }
  return new Map(columns.map((column, index) => [column, lists[index]!]));
}

async function scan(workspace: SparkWorkspace, relation: Sql, aggregates: Aggregates[]): Promise<Row[]> {
  const results = await aggregateTogether(aggregates, (all) => workspace.values(sql`select ${all} from ${relation}`));
  return results.map(([row = {}]) => row);
}
