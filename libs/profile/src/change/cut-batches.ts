import { literal, sql } from '#engine';
import { countOnly, type Cell, type Change } from '#model';
import type { Connection, OpenTable } from '#query';
import { sampledColumns, sampleOf, sampleSizeOf, selectionOf, type ColumnChoice } from './sample-rows.js';
import type { TimeColumn } from './time-column.js';

const [MINUTE_MS, HOUR_MS, DAY_MS] = [60_000, 3_600_000, 86_400_000];
const MONTH_MS = 30.44 * DAY_MS;
/** How often pipelines run. */
const PERIODS_MS = [
  ...[1, 5, 10, 15, 30].map((minutes) => minutes * MINUTE_MS),
  ...[1, 2, 3, 4, 6, 8, 12].map((hours) => hours * HOUR_MS),
  DAY_MS,
  7 * DAY_MS,
  MONTH_MS,
];
/** Of all the batches together. */
const MOST_VALUES = 1_000_000;

/** The time between two runs where that is a round one, and else the time that the new rows cover. */
export function periodOf({ isDate, newest, later }: TimeColumn, gapMs: number): number | undefined {
  const coveredMs = later.rows > 0 ? later.last - newest : undefined;
  const round = PERIODS_MS.find((periodMs) => Math.abs(gapMs / periodMs - 1) < 0.1);
  // A script that loads a day every minute is no pipeline that runs every minute.
  const periodMs =
    round && (coveredMs ?? 0) < 4 * round ? round : PERIODS_MS.findLast((one) => one <= 1.2 * (coveredMs ?? 0));
  return periodMs && (periodMs >= DAY_MS || !isDate) ? periodMs : undefined;
}

/**
 * The batches that would have built a table's old rows, had it been checked every `periodMs`, oldest first. The last
 * came at `lastRun`. The table's very first is left out, as it may be only a part of one.
 */
export async function cutBatches(
  connection: Connection,
  table: OpenTable,
  choice: ColumnChoice,
  time: TimeColumn,
  { periodMs, lastRun, most, isLagKnown }: { periodMs: number; lastRun: string; most: number; isLagKnown: boolean },
): Promise<Change[]> {
  const { dialect } = connection;
  const unitMs = Math.min(periodMs, DAY_MS);
  const round = Math.ceil((time.newest + 1) / unitMs) * unitMs;
  const end = time.later.rows === 0 || round <= time.later.first ? round : time.newest + 1;
  const before = (fromMs: number, periods: number): number =>
    periodMs === MONTH_MS
      ? new Date(fromMs).setUTCMonth(new Date(fromMs).getUTCMonth() - periods)
      : fromMs - periods * periodMs;
  const starts = Array.from({ length: most }, (_, back) => before(end, back + 1)).filter(
    (start) => start > time.oldest,
  );
  const first = starts.at(-1);
  const columns = sampledColumns(dialect, table, choice);
  if (first === undefined || columns.length === 0) return [];

  const unit = sql`floor((${time.value} - ${literal(end)}) / ${literal(unitMs)})`;
  const isIn = sql`${time.value} >= ${literal(first)} and ${time.value} < ${literal(end)}`;
  const batches = starts.map(() => ({ rows: 0, tuples: [] as Cell[][] }));
  const batchOf = (cell: Cell | undefined): (typeof batches)[number] | undefined =>
    batches[starts.findIndex((start) => start <= end + Number(cell) * unitMs)];
  const times = table.relation({ columns: [time.index] });
  for (const [cell, rows] of await connection.tuples(
    sql`select ${unit} as unit, count(*) as found from ${times} where ${isIn} group by 1`,
  )) {
    const batch = batchOf(cell);
    if (batch) batch.rows += Number(rows);
  }
  const total = batches.reduce((sum, { rows }) => sum + rows, 0);
  const wanted = Math.round(Math.min(MOST_VALUES / columns.length, starts.length * sampleSizeOf(columns.length)));
  const relation = table.relation({ columns: [...new Set([time.index, ...columns.map(({ index }) => index)])] });
  const query = sql`select ${selectionOf(dialect, columns)}, ${unit} as unit from ${relation} where ${isIn}`;
  for (const tuple of await connection.tuples(total > wanted ? dialect.sample(query, wanted) : query))
    batchOf(tuple.at(-1))?.tuples.push(tuple);

  const runAt = (back: number): string => new Date(before(Date.parse(lastRun), back)).toISOString();
  return batches
    .map(({ rows, tuples }, back): Change => ({
      at: runAt(back),
      since: runAt(back + 1),
      rowsBefore: table.rows,
      rowsAfter: table.rows,
      added: sampleOf(columns, tuples, rows),
      changed: countOnly(0),
      removed: countOnly(0),
      changedByColumn: {},
      ...(tuples.length === rows && { copies: rows - new Set(tuples.map((tuple) => JSON.stringify(tuple))).size }),
      cut: { isLagKnown },
    }))
    .toReversed();
}
