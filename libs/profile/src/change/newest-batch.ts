import { literal, sql, type Sql } from '#engine';
import { countOnly, type NodeConfig, type RowsProfile, type Sample } from '#model';
import { countEach, type Connection, type OpenTable } from '#query';
import { sampledColumns, sampleRows, type ColumnChoice } from './sample-rows.js';
import { newestOf, timeColumns } from './time-column.js';

/** The profiles of two states of a table. */
type States = Record<'was' | 'now', RowsProfile>;

/** A way to tell new rows from old ones: their `value` lies after `from`. */
interface Cut {
  value: Sql;
  from: number | bigint;
  /** The greatest value in the later state, if it is known. A table that is read in place may have grown since. */
  to?: number | bigint;
  /** How many rows lie after `from`. */
  later: number;
}

/**
 * The rows of `table` that came between two states, told by a time or by a rising `key`, and how many old rows went.
 * Undefined where no column tells them from the rest.
 */
export async function newestBatch(
  connection: Connection,
  table: OpenTable,
  choice: ColumnChoice,
  states: States,
  { time, key }: Pick<NodeConfig, 'time' | 'key'>,
): Promise<{ added: Sample; removed: Sample } | undefined> {
  // A load time is later in every row, and tells no batch from the rest.
  const tells = ({ later }: Cut): boolean => later > 0 && later < table.rows;
  const [byTime] = (await cutsByTime(connection, table, states, time)).filter(tells);
  // Rows that came late, or with no time, are missed by the time and found by the key.
  const isWhole = ({ later }: Cut): boolean => later >= table.rows - states.was.rows;
  const byKey = byTime && isWhole(byTime) ? undefined : await cutByKey(connection, table, states, key);
  const cut = byKey && tells(byKey) && isWhole(byKey) ? byKey : byTime;
  if (!cut) return undefined;

  const { value, from, to, later } = cut;
  const hasGrown = to !== undefined && table.rows !== states.now.rows;
  const until = hasGrown ? sql`and ${value} <= ${literal(to)}` : sql``;
  const batch = sql`(select * from ${table.relation()} where ${value} > ${literal(from)} ${until})`;
  const { rows } = hasGrown ? await countEach(connection, { rows: sql`count(*)` }, batch) : { rows: later };
  return {
    added: await sampleRows(connection, sampledColumns(connection.dialect, table, choice), batch, rows),
    removed: countOnly(Math.max(0, states.was.rows + later - table.rows)),
  };
}

async function cutsByTime(
  connection: Connection,
  table: OpenTable,
  { was, now }: States,
  named?: string,
): Promise<Cut[]> {
  return (await timeColumns(connection, table, was, named)).map(({ index, value, newest, later }) => {
    const column = now.columns.find(({ name }) => name === table.columns[index]?.name);
    const to = column ? newestOf(column) : NaN;
    return { value, from: newest, to: Number.isNaN(to) ? undefined : to, later: later.rows };
  });
}

async function cutByKey(
  connection: Connection,
  table: OpenTable,
  { was, now }: States,
  [key]: readonly string[] = [],
): Promise<Cut | undefined> {
  const column = sampledColumns(connection.dialect, table, {}).find(({ name }) => name === key);
  const [from, to] = [was, now].map(({ columns }) => {
    const { type, max } = columns.find(({ name }) => name === key) ?? {};
    return type?.kind === 'integer' && (typeof max === 'number' || typeof max === 'string') && /^-?\d+$/.test(`${max}`)
      ? BigInt(max)
      : undefined;
  });
  if (!column || from === undefined || to === undefined) return undefined;
  const rows = sql`${table.relation({ columns: [column.index] })} where ${column.value} > ${literal(from)}`;
  return { value: column.value, from, to, ...(await countEach(connection, { later: sql`count(*)` }, rows)) };
}
