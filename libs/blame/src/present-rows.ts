import { join, literal, name, sql, type Sql } from '#engine';
import { cellOf, commonForm, formOf, type Cell, type DataType, type Row } from '#model';
import { columnAt, type StateColumn, type StateFile, type Table, type TableState } from '#sources';
import { LOCAL_DIALECT, readValues, type Workspace } from '#engines';
import { all, canonical, same } from '#query';
import type { Comparison, Constant } from './comparisons.js';
import { mayHold } from './may-hold.js';
import type { StateReader } from './state-reader.js';
import type { Timeline } from './timeline.js';

/** The rows that are blamed, as they are now. A field that is not yet settled has had this value all along. */
export interface Present {
  /** Every column, followed into the present state itself. */
  own: Followed[];
  key: Followed[];
  /** One row for each key: its `number`, and the columns as `Table.relation` has them. */
  stored: Sql;
  rows: PresentRow[];
  truncated: boolean;
}

export interface PresentRow {
  number: number;
  cells: Cell[];
  /** The key's values by the place of their column, where they can be written as a constant. */
  constants: Map<number, Constant | undefined>;
  copies: number;
  /** The row is in one of these. */
  files: StateFile[];
}

/** The `present` column `at` a place, and the `column` that it is at a `place` of some state. */
export interface Followed {
  at: number;
  present: StateColumn;
  place: number;
  column: StateColumn;
}

/** A state, and those of the present columns that it has. */
export interface Stage {
  state: TableState;
  followed: Followed[];
}

export interface PresentRequest {
  matching: Table;
  key: string[];
  mask: string[];
  limit: number;
}

export async function presentRows(
  reader: StateReader,
  workspace: Workspace,
  { state, files }: Timeline,
  { matching, key: names, mask, limit }: PresentRequest,
): Promise<Present> {
  const { columns } = state;
  const own = columns.map((column, at): Followed => ({ at, present: column, place: at, column }));
  const key = names.flatMap((wanted) => own.find(({ column }) => column.name === wanted) ?? []);
  const valueOf = ({ at, column }: Followed): Sql => shown(columnAt(at), column);
  const keyValues = join(key.map(valueOf));
  const order = join([
    ...key.filter(({ column }) => !mask.includes(column.name)).map(valueOf),
    sql`hash(${keyValues})`,
  ]);
  const stored = await workspace.store(
    'blamed',
    sql`select (row_number() over (order by ${order}))::integer as number, *
      from (select distinct on (${keyValues}) * from ${matching.relation()} order by ${order} limit ${literal(limit + 1)})`,
  );
  const outputs = own.map((one) => sql`${valueOf(one)} as ${columnAt(one.at)}`);
  const values = await readValues(reader.engine, sql`select number, ${join(outputs)} from ${stored} order by number`);
  const rows = values.slice(0, limit).map((row): PresentRow => {
    const constants = new Map(key.map((one) => [one.at, constantOf(cellIn(row, one, Infinity), one.column)]));
    return {
      number: Number(row['number']),
      cells: own.map((one) => cellIn(row, one)),
      constants,
      copies: 0,
      files: [],
    };
  });

  // A row with the same key need not match the filter.
  const suspects = files.filter((file) => rows.some((row) => mayHold(file, columns, keyComparisons(row, key))));
  await reader.read(state, suspects, async (table) => {
    const isSplit = suspects.length > 1;
    const found = await reader.engine.rows<{ number: number; copies: string; position: string }>(sql`
      select number, count(*) as copies, ${isSplit ? sql`min(past.position)` : sql`0`} as position
      from ${table.relation({ position: isSplit })} past join ${stored} present on ${all(key.map(sameValue))}
      group by number`);
    for (const { number, copies, position } of found) {
      const row = rows[number - 1];
      if (!row) continue;
      let rest = Number(position);
      const path = table.files.find((file) => (rest -= file.rows) < 0)?.path;
      row.copies = Number(copies);
      row.files = isSplit ? suspects.filter((file) => file.path === path) : suspects;
    }
  });
  return { own, key, stored, rows, truncated: values.length > limit };
}

export interface PastRow {
  number: number;
  /** The values that differ from the present ones, by the place of the present column. */
  differing: Map<number, Cell>;
}

/** The rows of `table` that have the key of one of `rows`. */
export async function pastRows(
  reader: StateReader,
  present: Present,
  rows: PresentRow[],
  table: Table,
  { followed }: Stage,
): Promise<PastRow[]> {
  const outputs = followed.flatMap((one) => [
    sql`${sameValue(one)} as ${name(`same${one.at}`)}`,
    sql`${shown(sql`past.${columnAt(one.place)}`, one.column)} as ${columnAt(one.at)}`,
  ]);
  const query = sql`select number, ${join(outputs)}
    from ${table.relation()} past join ${present.stored} present on ${all(keyAmong(present, followed).map(sameValue))}
    where number in (${join(rows.map(({ number }) => literal(number)))})
    qualify row_number() over (partition by number) <= 2`;
  return (await readValues(reader.engine, query)).map((row: Row) => ({
    number: Number(row['number']),
    differing: new Map(followed.filter(({ at }) => row[`same${at}`] !== true).map((one) => [one.at, cellIn(row, one)])),
  }));
}

export function keyAmong({ key }: Present, followed: Followed[]): Followed[] {
  return key.flatMap(({ at }) => followed.find((one) => one.at === at) ?? []);
}

/** What a file must allow to hold the row, in the state into which `key` was followed. */
export function keyComparisons(row: PresentRow, key: Followed[]): Comparison[] {
  return key.flatMap(({ at, present, column }): Comparison[] => {
    const constant = row.constants.get(at);
    if (!constant || column.type.kind !== present.type.kind) return [];
    return [{ column: column.name, operator: '=', constants: [constant] }];
  });
}

function sameValue({ at, present, place, column }: Followed): Sql {
  const typeOf = ({ physicalType, type }: StateColumn): DataType => (column.id === present.id && physicalType) || type;
  const form = commonForm(typeOf(column), typeOf(present));
  return same(
    canonical(sql`past.${columnAt(place)}`, typeOf(column), form, LOCAL_DIALECT),
    canonical(sql`present.${columnAt(at)}`, typeOf(present), form, LOCAL_DIALECT),
  );
}

function cellIn(row: Row, { at, column }: Followed, maxLength?: number): Cell {
  return cellOf(row[`c${at}`] ?? null, formOf(column.type), maxLength);
}

function shown(value: Sql, { type }: StateColumn): Sql {
  return canonical(value, type, formOf(type), LOCAL_DIALECT);
}

function constantOf(cell: Cell, { type: { kind } }: StateColumn): Constant | undefined {
  if (typeof cell === 'object') return undefined;
  if (kind === 'integer' || kind === 'decimal') return { kind: 'number', text: String(cell) };
  const isWritten = kind === 'text' || kind === 'date' || kind === 'timestamp' || kind === 'boolean';
  return isWritten ? { kind, text: String(cell) } : undefined;
}
