import { literal, only, sql, zip, type Sql } from '#engine';
import type { ColumnTally, NumbersTally, Row } from '#model';
import { aggregateEach, type Connection, type OpenTable } from '#query';
import type { Table } from '#sources';
import { MAX_COUNTED_VALUES, showsValues, SMALL_TABLE_ROWS, type ProfiledColumn } from '../columns.js';
import { countValues } from '../count-values.js';
import { scan, wholeOf, type Groups } from '../groups.js';
import { numericAggregates, numericProfile, rangeOf, unscaledOf, withDraws } from '../numeric.js';
import { survey } from '../profile-groups.js';
import { presentIn } from './column-tally.js';
import { POINTS } from './merge-numbers.js';
import { estimateIn, sketchOf, type Estimated } from './sketch.js';

/** A column is given a try at being counted up to this estimate, which can be far out. */
const MAX_ESTIMATE_TO_COUNT = 1.5 * MAX_COUNTED_VALUES;
const GLANCE_ROWS = 30_000;

export type Tallies = Map<ProfiledColumn, ColumnTally>;

/**
 * Tallies the columns of a large table. A glance at its first rows says which seem to have few values: counting those
 * tells all about them. The glance only saves work, and changes no result.
 */
export async function tallyColumns(
  connection: Connection,
  table: OpenTable,
  columns: ProfiledColumn[],
): Promise<Tallies> {
  const whole = wholeOf(table);
  const likely = connection.shortcuts ? await seemFew(connection, table, columns) : [];
  const counted = await countColumns(connection, whole, likely);
  const others = columns.filter((column) => !counted.has(column));
  const sketched = await sketchColumns(connection, whole, others);
  const overlooked = [...sketched].flatMap(([column, tally]) =>
    !likely.includes(column) && estimateIn(tally) <= MAX_ESTIMATE_TO_COUNT ? [column] : [],
  );
  return new Map([...sketched, ...counted, ...(await countColumns(connection, whole, overlooked))]);
}

async function seemFew(connection: Connection, table: Table, columns: ProfiledColumn[]): Promise<ProfiledColumn[]> {
  const estimateOf = ({ value, type }: ProfiledColumn): Sql => connection.dialect.aggregates.estimate(value, type);
  const rows = sql`(select * from ${firstRows(table)} limit ${literal(GLANCE_ROWS)})`;
  return (await aggregateEach(connection, columns, estimateOf, rows)).flatMap(([column, estimate]) =>
    Number(estimate) > 0 && Number(estimate) <= MAX_COUNTED_VALUES ? [column] : [],
  );
}

/** DuckDB 2.0.0 reads far past a `limit`, so the scan itself is narrowed. */
function firstRows(table: OpenTable): Sql {
  if (!table.chunksOf) return table.relation();
  const file = table.files.reduce((largest, other) => (other.rows > largest.rows ? other : largest));
  return table.relation({ files: [], spans: [{ file, first: 0, rows: GLANCE_ROWS }] });
}

/** Leaves out the columns that have too many values. Of one that may not show them, only their number is kept. */
export async function countColumns(connection: Connection, whole: Groups, columns: ProfiledColumn[]): Promise<Tallies> {
  const tallies: Tallies = new Map();
  for (const [column, [counts]] of await countValues(connection, whole, columns)) {
    if (!counts) continue;
    const hidden = {
      present: presentIn({ counts }),
      distinct: counts.length,
      sketch: '',
      min: null,
      max: null,
      numbers: null,
    };
    tallies.set(column, showsValues(column) ? { counts } : hidden);
  }
  return tallies;
}

/** One scan of the columns, and one more of those with numbers, whose range it needs. */
export async function sketchColumns(
  connection: Connection,
  whole: Groups,
  columns: ProfiledColumn[],
  sampleSize: number = SMALL_TABLE_ROWS,
): Promise<Map<ProfiledColumn, Estimated>> {
  const { dialect } = connection;
  const { sketch: sketcher, estimate: estimator } = dialect.aggregates;
  const surveyed = await scan(connection, whole, whole.relation(), columns, (column) =>
    survey(dialect, column, false, {
      [sketcher ? 'sketch' : 'estimate']: (sketcher ?? estimator)(column.value, column.type),
    }),
  );
  const detailed = await scan(connection, whole, withDraws(dialect, whole), surveyed, (column) => {
    const range = rangeOf(only(column.found));
    return range ? numericAggregates(dialect, column, whole, [range], sampleSize, POINTS) : {};
  });
  const tallies = detailed.map(({ found, counted }): Estimated => {
    const { present, sketch, estimate, distinct, min = null, max = null } = only(found);
    const tally = { present: Number(present), sketch: sketchOf(sketch), min, max, numbers: numbersOf(only(found)) };
    return {
      ...tally,
      ...(counted && { distinct: Number(distinct) }),
      ...(!sketcher && { estimate: Number(estimate) }),
    };
  });
  return new Map(zip(columns, tallies));
}

function numbersOf(found: Row): NumbersTally | null {
  const [range, profile] = [rangeOf(found), numericProfile(found)];
  if (!range || !profile) return null;
  const { quantiles, ...moments } = profile;
  return {
    ...range,
    ...moments,
    ...(found['exactSum'] !== undefined && { unscaledSum: String(unscaledOf(found['exactSum'])) }),
    points: quantiles.map((quantile) => [quantile, range.count / POINTS]),
  };
}
