import { literal, sql, type Sql } from '#engine';
import type { Cell, ColumnProfile, RowsProfile } from '#model';
import { aggregateEach, type Connection, type OpenTable } from '#query';
import { ISO_DATE } from './sample-column.js';
import { fetched, sampledColumns } from './sample-rows.js';

const DAY_MS = 86_400_000;

/** A column that says when rows happened, between two states of its table. Times are in milliseconds since 1970. */
export interface TimeColumn {
  index: number;
  value: Sql;
  /** It has no hours. */
  isDate: boolean;
  /** In the earlier state. */
  oldest: number;
  newest: number;
  /** The rows of the later state that lie after `newest`, and the first and last of their times. */
  later: { rows: number; first: number; last: number };
}

/** A profile's least or greatest value as a time. Text counts where it is written as ISO dates. */
export function timeOf({ type }: ColumnProfile, cell: Cell): number {
  if (typeof cell !== 'string' || !ISO_DATE.test(cell) || !['date', 'timestamp', 'text'].includes(type.kind))
    return NaN;
  if (type.kind !== 'timestamp') return Date.parse(cell.slice(0, 10));
  return Date.parse(/(Z|[+-]\d\d:?\d\d)$/.test(cell) ? cell : `${cell}Z`);
}

/** A profile's greatest value as a time that no row lies after, though rows are rounded to milliseconds. */
export function newestOf(column: ColumnProfile): number {
  const isFiner =
    column.type.kind === 'timestamp' && typeof column.max === 'string' && /\.\d{3}0*[1-9]/.test(column.max);
  return timeOf(column, column.max) + Number(isFiner);
}

/**
 * The columns of `table` that may be its time, in its order: the one that is `named`, or else all that hold times.
 * Given the table's own profile, `now`, a column that has no later row is not read.
 */
export async function timeColumns(
  connection: Connection,
  table: OpenTable,
  before: RowsProfile,
  named?: string,
  now?: RowsProfile,
): Promise<TimeColumn[]> {
  const { dialect } = connection;
  const candidates = sampledColumns(dialect, table, {}).flatMap((column) => {
    const known = before.columns.find(({ name, type }) => name === column.name && type.kind === column.form.kind);
    const [oldest, newest] = known ? [timeOf(known, known.min), newestOf(known)] : [NaN, NaN];
    if (Number.isNaN(oldest + newest) || (named ?? column.name) !== column.name) return [];
    // PostgreSQL has no cast that passes over a text which is no date.
    if (column.form.kind === 'text' && table.inPlace) return [];
    const asDate = { form: { kind: 'date' }, value: sql`try_cast(left(${column.value}, 10) as date)` } as const;
    const value = fetched(dialect, column.form.kind === 'text' ? asDate : column);
    const isDate =
      column.form.kind !== 'timestamp' ||
      (oldest % DAY_MS === 0 && newest % DAY_MS === 0 && (known?.distinct ?? 0) <= (newest - oldest) / DAY_MS + 1);
    return { index: column.index, value, isDate, oldest, newest };
  });
  const unknown = candidates.filter(({ index, newest }) => {
    const own = now?.columns.find(({ name }) => name === table.columns[index]?.name);
    // Texts are not in the order of their times.
    return !(own && own.type.kind !== 'text' && newestOf(own) <= newest);
  });
  const found = await aggregateEach(
    connection,
    unknown,
    ({ value, newest }) => {
      const later = sql`case when ${value} > ${literal(newest)} then ${value} end`;
      return dialect.list([sql`cast(count(${later}) as double)`, sql`min(${later})`, sql`max(${later})`]);
    },
    table.relation({ columns: unknown.map(({ index }) => index) }),
  );
  const results = new Map(found);
  return candidates.map((column) => {
    const [rows = 0, first = 0, last = 0] = ((results.get(column) ?? []) as Cell[]).map(Number);
    return { ...column, later: { rows, first, last } };
  });
}
