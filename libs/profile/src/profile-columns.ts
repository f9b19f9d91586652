import { literal, sql, type Engine, type Sql } from '#engine';
import { cellOf, formOf, isNested, isNumeric } from '#model';
import type { Cell, ColumnProfile, Field, Form, Row } from '#model';
import { columnAt, type Table } from '#sources';
import { canonical } from '#query';
import { readValues } from '#engines';
import { aggregateTogether, type Aggregates } from './aggregates.js';
import { eachGroup, perGroup, type Groups } from './groups.js';
import {
  fromListed,
  listingAggregates,
  numericAggregates,
  numericProfile,
  rangeAggregates,
  rangeOf,
  withDraws,
} from './numeric.js';
import { estimateAggregate } from './tally/sketch.js';

/** Up to this many rows, every count and quantile is exact. */
export const SMALL_TABLE_ROWS = 100_000;
/** In a larger table, the rows of each segment that give its quantiles. All segments' are in memory at once. */
const SEGMENT_SAMPLE_ROWS = 10_000;
/** Up to this many rows, a second scan takes longer to plan than all the numbers take to fetch. */
const LISTED_ROWS = 5000;
export const MAX_TOP_VALUES = 100;
/** An estimate can be far out, so values are counted one by one well past `MAX_TOP_VALUES`. */
export const MAX_COUNTED_VALUES = 1000;
export const MAX_TEXT_LENGTH = 200;
/** Memory grows with the columns of a query. Parquet is stored by column, so more queries decode nothing twice. */
const COLUMNS_PER_QUERY = 40;

export interface ProfiledColumn extends Field {
  form: Form;
  /** Its canonical value, over the table's relation. */
  value: Sql;
  masked: boolean;
  /** Its distinct values are never estimated. */
  counted: boolean;
}

/** For each group, its columns' profiles. */
export async function profileColumns(
  engine: Engine,
  table: Table,
  groups: Groups,
  columns: ProfiledColumn[],
): Promise<ColumnProfile[][]> {
  const found = await (table.rows <= LISTED_ROWS
    ? inOneScan(engine, groups, columns)
    : inTwoScans(engine, groups, columns, table.rows <= SMALL_TABLE_ROWS));
  return groups.rows.map((rows, group) =>
    columns.map((column, index) => profileOf(column, found[index]![group]!, rows)),
  );
}

async function inOneScan(engine: Engine, groups: Groups, columns: ProfiledColumn[]): Promise<Row[][]> {
  const found = await scan(engine, groups, groups.relation(), columns.map(listing));
  return found.map((rows) => rows.map((row) => ({ ...row, ...fromListed(row['numbers'] as number[] | null) })));
}

/** The first scan finds each column's range and about how many values it has. That tells the second what to count. */
async function inTwoScans(engine: Engine, groups: Groups, columns: ProfiledColumn[], small: boolean): Promise<Row[][]> {
  const surveys = await scan(
    engine,
    groups,
    groups.relation(),
    columns.map((column) => survey(column, small)),
  );
  const details = await scan(
    engine,
    groups,
    small ? groups.relation() : withDraws(groups),
    columns.map((column, index) => detail(column, groups, surveys[index]!, small)),
  );
  return surveys.map((rows, index) => rows.map((row, group) => ({ ...row, ...details[index]![group] })));
}

export function profiledColumns(
  { columns }: Table,
  { mask = [], counted = [] }: { mask?: string[]; counted?: string[] },
): ProfiledColumn[] {
  return columns.map(({ name: column, type }, index) => {
    const form = formOf(type);
    const value = canonical(columnAt(index), type, form);
    return { name: column, type, form, value, masked: mask.includes(column), counted: counted.includes(column) };
  });
}

/** As many columns at a time as one query should take. */
export function* inBatches(columns: ProfiledColumn[]): Generator<ProfiledColumn[]> {
  for (let at = 0; at < columns.length; at += COLUMNS_PER_QUERY) yield columns.slice(at, at + COLUMNS_PER_QUERY);
}

function listing(column: ProfiledColumn): Aggregates {
  const { value, type } = column;
  if (!showsValues(column)) return survey(column, true);
  // DuckDB works out an aggregate once, however often a query names it.
  const distinct = sql`cardinality(histogram(${value}))`;
  return {
    present: sql`count(${value})`,
    distinct,
    min: sql`min(${value})`,
    max: sql`max(${value})`,
    counts: sql`case when ${distinct} <= ${literal(MAX_TOP_VALUES)} then histogram(${value}) end`,
    ...(isNumeric(type) && listingAggregates(value, type)),
  };
}

function survey(column: ProfiledColumn, small: boolean): Aggregates {
  const { value, type } = column;
  const estimate = estimateAggregate(value, type);
  return {
    present: sql`count(${value})`,
    ...(small || column.counted ? { distinct: sql`count(distinct ${value})` } : { estimate }),
    ...(showsValues(column) && { min: sql`min(${value})`, max: sql`max(${value})` }),
    ...(showsValues(column) && isNumeric(type) && rangeAggregates(value, type)),
  };
}

function detail(column: ProfiledColumn, groups: Groups, surveys: Row[], small: boolean): Aggregates {
  const { value, type } = column;
  const isCounted = small || column.counted;
  const few = surveys.map(({ distinct, estimate }) =>
    isCounted ? Number(distinct) <= MAX_TOP_VALUES : Number(estimate) <= MAX_COUNTED_VALUES,
  );
  const hasFew = sql`${perGroup(groups, few.map(Number))} = 1`;
  const whereFew = (aggregate: Sql): Sql =>
    few.every(Boolean) ? aggregate : sql`case when ${hasFew} then ${aggregate} filter (where ${hasFew}) end`;
  const ranges = surveys.map(rangeOf);
  const sampleSize = groups.segmented && !small ? SEGMENT_SAMPLE_ROWS : SMALL_TABLE_ROWS;
  return {
    ...(few.some(Boolean) &&
      (showsValues(column)
        ? { counts: whereFew(sql`histogram(${value})`) }
        : !isCounted && { distinct: whereFew(sql`count(distinct ${value})`) })),
    ...(ranges.some(Boolean) && numericAggregates(value, type, groups, ranges, sampleSize)),
  };
}

function profileOf({ name: columnName, type, form }: ProfiledColumn, found: Row, rows: number): ColumnProfile {
  const present = Number(found['present']);
  // A histogram is in the order of its values.
  const counts = found['counts'] as { key: Cell; value: string }[] | null | undefined;
  const exact = present === 0 ? 0 : (found['distinct'] ?? counts?.length);
  const cell = (value: Cell = null): Cell => cellOf(value, form, MAX_TEXT_LENGTH);
  const top = counts && counts.length <= MAX_TOP_VALUES ? counts : [];
  return {
    name: columnName,
    type,
    nulls: rows - present,
    distinct: exact === undefined ? Math.min(Number(found['estimate']), present) : Number(exact),
    distinctIsExact: exact !== undefined,
    min: cell(found['min']),
    max: cell(found['max']),
    numeric: numericProfile(found),
    top: top
      .map(({ key, value }) => ({ value: cell(key), count: Number(value) }))
      .sort((one, other) => other.count - one.count),
  };
}

export function showsValues({ type, masked }: ProfiledColumn): boolean {
  return !masked && !isNested(type) && !['variant', 'interval', 'geometry'].includes(type.kind);
}

/** Each column's results, group by group. */
export function scan(engine: Engine, groups: Groups, relation: Sql, aggregates: Aggregates[]): Promise<Row[][]> {
  return aggregateTogether(aggregates, (all) =>
    readValues(engine, sql`select ${all} from ${relation} ${eachGroup(groups)}`),
  );
}
