import { join, literal, name, sql, type Sql } from '#engine';
import { cellOf, commonForm, formOf, type Cell, type Row } from '#model';
import { columnAt, type StateColumn, type StateFile, type Table } from '#sources';
import { canonical } from '#diff';
import { readValues } from '#diff';
import { all, same } from '#diff';
import type { Workspace } from '#diff';
import type { Comparison, Constant } from './comparisons.js';
import { mayHold } from './may-hold.js';
import type { StateReader } from './state-reader.js';
import type { Timeline } from './timeline.js';

/** The rows that are blamed, as they are now. A field that is not yet settled has had this value all along. */
export interface Present {
  columns: StateColumn[];
  /** Places among `columns`. */
  key: number[];
  /** One row for each key: its `number`, and the columns as `Table.relation` has them. */
  stored: Sql;
  rows: PresentRow[];
  truncated: boolean;
}

export interface PresentRow {
  number: number;
  cells: Cell[];
  /** The key's values as constants, where they can be written as one. */
  constants: (Constant | undefined)[];
  copies: number;
  /** The row is in one of these. */
  files: StateFile[];
}

/** For each present column, its place among another state's columns, or -1. */
export type Places = number[];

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
  const key = names.map((wanted) => columns.findIndex((column) => column.name === wanted));
  const keyValue = (at: number): Sql => shown(columnAt(at), columns[at]!);
  const order = join([
    ...key.filter((at) => !mask.includes(names[key.indexOf(at)]!)).map(keyValue),
    sql`hash(${join(key.map(keyValue))})`,
  ]);
  const stored = await workspace.store(
    'blamed',
    sql`select (row_number() over (order by ${order}))::integer as number, *
      from (select distinct on (${join(key.map(keyValue))}) * from ${matching.relation()} order by ${order} limit ${literal(limit + 1)})`,
  );
  const outputs = columns.map((column, at) => sql`${shown(columnAt(at), column)} as ${columnAt(at)}`);
  const values = await readValues(reader.engine, sql`select number, ${join(outputs)} from ${stored} order by number`);
  const rows = values.slice(0, limit).map((row): PresentRow => {
    const cell = (at: number, maxLength?: number): Cell =>
      cellOf(row[`c${at}`] ?? null, formOf(columns[at]!.type), maxLength);
    const constants = key.map((at) => constantOf(cell(at, Infinity), columns[at]!));
    return { number: Number(row['number']), cells: columns.map((_, at) => cell(at)), constants, copies: 0, files: [] };
  });
  const present = { columns, key, stored, rows, truncated: values.length > limit };

  // A row with the same key need not match the filter.
  const places = columns.map((_, at) => at);
  const suspects = files.filter((file) =>
    rows.some((row) => mayHold(file, columns, keyComparisons(present, row, columns, places))),
  );
  await reader.read(state, suspects, async (table) => {
    const isSplit = suspects.length > 1;
    const found = await reader.engine.rows<{ number: number; copies: string; position: string }>(sql`
      select number, count(*) as copies, ${isSplit ? sql`min(past.position)` : sql`0`} as position
      from ${table.relation({ position: isSplit })} past join ${stored} present on ${sameKey(present, columns, places)}
      group by number`);
    for (const { number, copies, position } of found.filter((row) => row.number <= limit)) {
      let rest = Number(position);
      const path = table.files.find((file) => (rest -= file.rows) < 0)?.path;
      const holders = isSplit ? suspects.filter((file) => file.path === path) : suspects;
      Object.assign(rows[number - 1]!, { copies: Number(copies), files: holders });
    }
  });
  return present;
}

export interface PastRow {
  number: number;
  /** The values that differ from the present ones, by the place of the present column. */
  differing: Map<number, Cell>;
}

/** The rows of `table` that have the key of one of `rows`. `columns` are those of the table's state. */
export async function pastRows(
  reader: StateReader,
  present: Present,
  rows: PresentRow[],
  { table, columns, places }: { table: Table; columns: StateColumn[]; places: Places },
): Promise<PastRow[]> {
  const shared = [...places.entries()].filter(([, place]) => place >= 0);
  const outputs = shared.flatMap(([at, place]) => [
    sql`${sameValue(present, at, columns, place)} as ${name(`same${at}`)}`,
    sql`${shown(sql`past.${columnAt(place)}`, columns[place]!)} as ${columnAt(at)}`,
  ]);
  const query = sql`select number, ${join(outputs)}
    from ${table.relation()} past join ${present.stored} present on ${sameKey(present, columns, places)}
    where number in (${join(rows.map(({ number }) => literal(number)))})
    qualify row_number() over (partition by number) <= 2`;
  return (await readValues(reader.engine, query)).map((row: Row) => ({
    number: Number(row['number']),
    differing: new Map(
      shared
        .filter(([at]) => row[`same${at}`] !== true)
        .map(([at, place]) => [at, cellOf(row[`c${at}`] ?? null, formOf(columns[place]!.type))]),
    ),
  }));
}

/** What a file must allow to hold the row, in a state with these columns. */
export function keyComparisons(
  present: Present,
  row: PresentRow,
  columns: StateColumn[],
  places: Places,
): Comparison[] {
  return present.key.flatMap((at, index): Comparison[] => {
    const [column, constant] = [columns[places[at]!], row.constants[index]];
    if (!constant || column?.type.kind !== present.columns[at]!.type.kind) return [];
    return [{ column: column.name, operator: '=', constants: [constant] }];
  });
}

function sameKey(present: Present, columns: StateColumn[], places: Places): Sql {
  return all(present.key.map((at) => sameValue(present, at, columns, places[at]!)));
}

function sameValue(present: Present, at: number, columns: StateColumn[], place: number): Sql {
  const [before, after] = [columns[place]!, present.columns[at]!];
  const [left, right] = [before, after].map((column) => (before.id === after.id && column.physicalType) || column.type);
  const form = commonForm(left!, right!);
  return same(
    canonical(sql`past.${columnAt(place)}`, left!, form),
    canonical(sql`present.${columnAt(at)}`, right!, form),
  );
}

function shown(value: Sql, { type }: StateColumn): Sql {
  return canonical(value, type, formOf(type));
}

function constantOf(cell: Cell, { type: { kind } }: StateColumn): Constant | undefined {
  if (typeof cell === 'object') return undefined;
  if (kind === 'integer' || kind === 'decimal') return { kind: 'number', text: String(cell) };
  const isWritten = kind === 'text' || kind === 'date' || kind === 'timestamp' || kind === 'boolean';
  return isWritten ? { kind, text: String(cell) } : undefined;
}
