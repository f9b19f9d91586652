import { join, literal, name, sql, type Sql } from '#engine';
import { cellOf, changedCellsOf, formOf, MASKED } from '#model';
import type { Cell, Counts, DifferingRow, Form, Plan, PlannedColumn, Row, Samples, Side } from '#model';
import type { Connection, Exportable } from './connection.js';
import type { Dialect } from './dialect.js';
import { changedIn, sideValueOf } from './differences.js';
import { originalOf, POSITION } from './rows.js';

type Change = DifferingRow['change'];

const SIDES: Record<Change, Side[]> = { changed: ['left', 'right'], removed: ['left'], added: ['right'] };

/** The first rows of each kind in a table of `differences`, by key or position and then by value. */
export async function takeSamples(connection: Connection, plan: Plan, table: Sql, counts: Counts): Promise<Samples> {
  const first = async (change: Change): Promise<Pair[]> => {
    if (plan.samples === 0 || counts[change] === 0) return [];
    const rows = await connection.values(firstPairs(plan, table, change, plan.samples, connection.dialect));
    return rows.map((values) => pairOf(plan, values));
  };
  return {
    added: (await first('added')).map(({ row }) => row(plan.columns, 'right')),
    removed: (await first('removed')).map(({ row }) => row(plan.columns, 'left')),
    changed: (await first('changed')).map(({ key, changed, row }) => ({
      key: key('right'),
      ...changedCellsOf((side, maxLength) => row(changed, side, maxLength)),
    })),
  };
}

/** Up to `limit` whole rows, in batches: the changed ones, then the removed and the added, each in sample order. */
export async function* differingRows(
  { connection, exporter, plan, table, counts }: Exportable,
  limit: number,
): AsyncGenerator<DifferingRow[]> {
  let room = limit;
  for (const [change, sides] of Object.entries(SIDES) as [Change, Side[]][]) {
    const wanted = Math.min(room, counts[change]);
    if (wanted === 0) continue;
    room -= wanted;
    for await (const batch of exporter.stream(firstPairs(plan, table, change, wanted, connection.dialect))) {
      yield batch.map((values) => {
        const { key, changed, row } = pairOf(plan, values, Infinity);
        const whole = (side: Side): Row | null => (sides.includes(side) ? row(plan.columns, side) : null);
        const changedColumns = change === 'changed' ? changed.map((column) => column.name) : [];
        return {
          change,
          key: key(change === 'removed' ? 'left' : 'right'),
          before: whole('left'),
          after: whole('right'),
          changedColumns,
        };
      });
    }
  }
}

// A masked value is neither read nor sorted by. Rows that still tie look the same, so their order does not show.
function firstPairs(plan: Plan, table: Sql, change: Change, limit: number, dialect: Dialect): Sql {
  const sides = SIDES[change];
  const visible = [...plan.key, ...plan.values].filter((column) => !column.masked);
  const position = plan.mode === 'position' ? [POSITION] : [];
  const flags = change === 'changed' ? plan.values.map(changedIn) : [];
  const sorted = visible.flatMap((column) =>
    sides.map((side) => dialect.sortKey(sideValueOf(column, side), column.form)),
  );
  const shown = visible.flatMap((column) =>
    sides.map(
      (side) =>
        sql`${dialect.readable(shownValue(column, side), shownForm(column, side))} as ${name(`${side}${column.id}`)}`,
    ),
  );
  const shownFlags = plan.values.map((column) => sql`${changedIn(column)} as ${name(`flag${column.id}`)}`);
  return sql`
    select ${join([sql`outcome`, ...position, ...shown, ...shownFlags])} from ${table}
    where outcome = ${literal(change)}
    order by ${join(position.length > 0 ? position : [...sorted, ...flags, sql`outcome`])}
    limit ${literal(limit)}`;
}

interface Pair {
  changed: PlannedColumn[];
  key: (side: Side) => Row;
  row: (columns: PlannedColumn[], side: Side, maxLength?: number) => Row;
}

function pairOf(plan: Plan, values: Row, maxCellLength?: number): Pair {
  const cell = (column: PlannedColumn, side: Side, maxLength?: number): Cell =>
    column.masked ? MASKED : cellOf(values[`${side}${column.id}`] ?? null, shownForm(column, side), maxLength);
  const row: Pair['row'] = (columns, side, maxLength = maxCellLength) =>
    Object.fromEntries(columns.map((column) => [column.name, cell(column, side, maxLength)]));
  return {
    changed: plan.columns.filter((column) => values[`flag${column.id}`] === true),
    key: (side) => (plan.mode === 'position' ? { row: Number(values['position']) + 1 } : row(plan.key, side)),
    row,
  };
}

function shownValue(column: PlannedColumn, side: Side): Sql {
  return column.retyped ? originalOf(column, side) : sideValueOf(column, side);
}

function shownForm(column: PlannedColumn, side: Side): Form {
  return column.retyped ? formOf(column[side].type) : column.form;
}
