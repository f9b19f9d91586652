import { literal, only, sql, zip, type Sql } from '#engine';
import { cellOf, isNumeric, type Cell, type ColumnProfile, type Row, type RowsProfile } from '#model';
import { boundOf, type Connection, type Dialect, type OpenTable } from '#query';
import { readError, type Table } from '#sources';
import { inBatches, MAX_COUNTED_VALUES, MAX_TEXT_LENGTH, MAX_TOP_VALUES } from './columns.js';
import { profiledColumns, showsValues, SMALL_TABLE_ROWS } from './columns.js';
import type { ProfiledColumn, ProfileOptions } from './columns.js';
import { countValues } from './count-values.js';
import { perGroup, scan, type Aggregates, type Groups } from './groups.js';
import { fromListed, listingAggregates, numericAggregates, numericProfile } from './numeric.js';
import { rangeAggregates, rangeOf, withDraws } from './numeric.js';
import { repeatedKeys } from './repeated-keys.js';

/** Each group's statistics, from two scans and one more of the key. */
export async function profileGroups(
  connection: Connection,
  table: OpenTable,
  groups: Groups,
  options: ProfileOptions,
): Promise<RowsProfile[]> {
  const columns = profiledColumns(connection.dialect, table, options);
  try {
    const byColumn: ColumnProfile[][] = [];
    for (const batch of inBatches(columns, table))
      byColumn.push(...(await profileColumns(connection, table, groups, batch)));
    const key = columns.filter(({ name }) => options.key?.includes(name));
    const profiles = groups.rows.map((rows, group) => ({ rows, columns: byColumn.flatMap((all) => all[group] ?? []) }));
    const known = key.length === 1 ? profiles.map((profile) => repeatsOf(profile, only(key).name)) : [undefined];
    const repeats =
      key.length > 0 && known.includes(undefined) ? await repeatedKeys(connection, table, groups, key) : known;
    return profiles.map(({ rows, columns }, group) => ({ rows, repeatedKeys: repeats[group] ?? null, columns }));
  } catch (error) {
    throw readError([table], error);
  }
}

/** Where a key's one column was counted exactly. NULL is a key too. */
function repeatsOf({ rows, columns }: Omit<RowsProfile, 'repeatedKeys'>, key: string): number | undefined {
  const column = columns.find(({ name }) => name === key);
  return column?.distinctIsExact ? rows - column.distinct - Math.sign(column.nulls) : undefined;
}

/** In a larger table, the rows of each segment that give its quantiles. All segments' are in memory at once. */
const SEGMENT_SAMPLE_ROWS = 10_000;
/** Up to this many rows, a second scan takes longer to plan than all the numbers take to fetch. */
const LISTED_ROWS = 5000;

/** For each column, its profile in each group. */
async function profileColumns(
  connection: Connection,
  table: Table,
  groups: Groups,
  columns: ProfiledColumn[],
): Promise<ColumnProfile[][]> {
  const { listed } = connection.dialect.aggregates;
  const scanned = await (table.rows <= LISTED_ROWS && listed
    ? inOneScan(connection, groups, columns, listed)
    : inTwoScans(connection, groups, columns, table.rows <= SMALL_TABLE_ROWS));
  return scanned.map((column) => zip(groups.rows, column.found).map(([rows, found]) => profileOf(column, found, rows)));
}

async function inOneScan(
  connection: Connection,
  groups: Groups,
  columns: ProfiledColumn[],
  listed: NonNullable<Dialect['aggregates']['listed']>,
): Promise<ProfiledColumn[]> {
  const { dialect } = connection;
  const listing = (column: ProfiledColumn): Aggregates => {
    if (!showsValues(column)) return survey(dialect, column, true);
    const { distinct, histogram } = listed(column.value);
    return {
      ...basics(dialect, column),
      distinct,
      counts: sql`case when ${distinct} <= ${literal(MAX_TOP_VALUES)} then ${histogram} end`,
      ...(isNumeric(column.type) && listingAggregates(dialect, column)),
    };
  };
  return (await scan(connection, groups, groups.relation(), columns, listing)).map((column) => ({
    ...column,
    found: column.found.map((row) => ({ ...row, ...fromListed(row['numbers'] as number[] | null) })),
  }));
}

/** The first scan finds each column's range and about how many values it has. That tells the second what to count. */
async function inTwoScans(
  connection: Connection,
  groups: Groups,
  columns: ProfiledColumn[],
  small: boolean,
): Promise<ProfiledColumn[]> {
  const { dialect } = connection;
  const surveyed = await scan(connection, groups, groups.relation(), columns, (one) => survey(dialect, one, small));
  const rows = small ? groups.relation() : withDraws(dialect, groups);
  const detailed = await scan(connection, groups, rows, surveyed, (column) => detail(dialect, column, groups, small));
  if (dialect.aggregates.histogram) return detailed;
  const counted = await countValues(
    connection,
    groups,
    detailed.filter((one) => showsValues(one) && hasFew(one).includes(true)),
  );
  return detailed.map((column) => {
    const counts = (group: number): Cell =>
      counted.get(column)?.[group]?.map(([key, value]) => ({ key, value })) ?? null;
    return { ...column, found: column.found.map((row, group) => ({ ...row, counts: counts(group) })) };
  });
}

function basics(dialect: Dialect, column: ProfiledColumn): Aggregates {
  const bound = (end: 'min' | 'max'): Sql =>
    dialect.readable(boundOf(dialect, end, column.value, column.form), column.form);
  return {
    present: sql`count(${column.value})`,
    ...(showsValues(column) && { min: bound('min'), max: bound('max') }),
  };
}

/** `estimate` takes the place of the usual estimate of the distinct values. */
export function survey(dialect: Dialect, column: ProfiledColumn, small: boolean, estimate?: Aggregates): Aggregates {
  const { value, type } = column;
  const isCounted = small || column.counted;
  return {
    ...basics(dialect, column),
    ...(estimate ?? (!isCounted && { estimate: dialect.aggregates.estimate(value, type) })),
    ...(isCounted && { distinct: sql`count(distinct ${value})` }),
    ...(showsValues(column) && isNumeric(type) && rangeAggregates(dialect, column)),
  };
}

/** For each group of a surveyed column, whether its values are worth counting one by one. */
function hasFew({ found }: ProfiledColumn): boolean[] {
  return found.map(({ distinct, estimate }) =>
    distinct === undefined ? Number(estimate) <= MAX_COUNTED_VALUES : Number(distinct) <= MAX_TOP_VALUES,
  );
}

function detail(dialect: Dialect, column: ProfiledColumn, groups: Groups, small: boolean): Aggregates {
  const { value } = column;
  const few = hasFew(column);
  const isFew = sql`${perGroup(dialect, groups, few.map(Number))} = 1`;
  const whereFew = (aggregate: Sql): Sql =>
    few.every(Boolean) ? aggregate : sql`case when ${isFew} then ${aggregate} filter (where ${isFew}) end`;
  const histogram = dialect.aggregates.histogram?.(value);
  const ranges = column.found.map(rangeOf);
  const sampleSize = groups.segmented && !small ? SEGMENT_SAMPLE_ROWS : SMALL_TABLE_ROWS;
  return {
    ...(few.some(Boolean) &&
      (showsValues(column)
        ? histogram && { counts: whereFew(histogram) }
        : !small && !column.counted && { distinct: whereFew(sql`count(distinct ${value})`) })),
    ...(ranges.some(Boolean) && numericAggregates(dialect, column, groups, ranges, sampleSize)),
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
