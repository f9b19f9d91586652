import { cellOf, changedCellsOf, formOf, isWideDecimal, MASKED, withPoint } from '#model';
import type { Cell, DifferingRow, Form, Row, Samples, Side } from '#model';
import { canonical } from './canonical.js';
import { isChangedIn, type Column, type Differences, type Tables } from './pair-rows.js';
import { compareRows, decoded, hexOf, uuidOf, type Value, partOf } from './value.js';

type Change = keyof Samples;

/** Up to `limit` rows of one kind as a report shows them. With no limit, their values are not cut either. */
export function* samplesOf<Kind extends Change>(
  tables: Tables,
  differences: Differences,
  change: Kind,
  limit = Infinity,
): Generator<Samples[Kind][number]> {
  for (const { key, changed, side } of pairsOf(tables, differences, change, limit)) {
    if (change !== 'changed')
      yield side(tables.columns, change === 'removed' ? 'left' : 'right', limit === Infinity ? limit : undefined);
    else if (limit === Infinity)
      yield { key: key(limit), before: side(changed, 'left', limit), after: side(changed, 'right', limit) };
    else yield { key: key(), ...changedCellsOf((which, maxLength) => side(changed, which, maxLength)) };
  }
}

/** Every row of one kind, whole. */
export function* differingRowsOf(tables: Tables, differences: Differences, change: Change): Generator<DifferingRow> {
  for (const { key, changed, side } of pairsOf(tables, differences, change, Infinity)) {
    yield {
      change,
      key: key(Infinity),
      before: change === 'added' ? null : side(tables.columns, 'left', Infinity),
      after: change === 'removed' ? null : side(tables.columns, 'right', Infinity),
      changedColumns: changed.map(({ name }) => name),
    };
  }
}

interface Pair {
  changed: Column[];
  key: (maxLength?: number) => Row;
  side: (columns: Column[], side: Side, maxLength?: number) => Row;
}

/** By key or position, and then by value. */
function* pairsOf(tables: Tables, { rows, partnerOf }: Differences, change: Change, limit: number): Generator<Pair> {
  const { mode, key, values, columns } = tables;
  const readers = { left: rowReader(columns, 'left'), right: rowReader(columns, 'right') };
  const isPaired = change === 'changed';
  const order = sampleOrder(tables, isPaired ? partnerOf : undefined);
  for (const row of mode === 'position' ? rows[change].slice(0, limit) : firstOf(rows[change], limit, order)) {
    const at = { left: row, right: isPaired ? partnerOf(row) : row };
    const side: Pair['side'] = (shown, which, maxLength) => readers[which](shown, at[which], maxLength);
    // The right file's rows are numbered on from the left one's.
    const position = row + 1 - (change === 'added' ? tables.rows.left : 0);
    yield {
      changed: columns.filter((column) => isPaired && values.includes(column) && isChangedIn(column, row, at.right)),
      key: (maxLength) =>
        mode === 'position' ? { row: position } : side(key, change === 'removed' ? 'left' : 'right', maxLength),
      side,
    };
  }
}

// A masked value is not sorted by. Rows that still tie look the same, so their order does not show.
function sampleOrder(
  { key, values }: Tables,
  partnerOf?: (row: number) => number,
): (one: number, other: number) => number {
  const visible = [...key, ...values].filter(({ masked }) => !masked).map(({ read }) => read);
  const terms = partnerOf
    ? [
        ...visible.flatMap((read) => [read, (row: number) => read(partnerOf(row))]),
        ...values.map((column) => (row: number) => isChangedIn(column, row, partnerOf(row))),
      ]
    : visible;
  return (one, other) => compareRows(terms, one, other);
}

/** The first in an order, without sorting the rest. */
function firstOf(rows: number[], limit: number, order: (one: number, other: number) => number): number[] {
  let kept: number[] = [];
  let last: number | undefined;
  for (const row of rows) {
    if (last === undefined || order(row, last) < 0) kept.push(row);
    if (kept.length <= 2 * limit) continue;
    kept = kept.sort(order).slice(0, limit);
    last = kept.at(-1);
  }
  return kept.sort(order).slice(0, limit);
}

/** Shows a side's values in their own types. */
function rowReader(all: Column[], side: Side): (columns: Column[], row: number, maxLength?: number) => Row {
  const shows = new Map(
    all.map((column): [Column, (row: number, maxLength?: number) => Cell] => {
      const form = formOf(column[side].type);
      const convert = canonical(column[side].type, form);
      return [column, (row, maxLength) => cellOf(plain(convert(column.stored(row)), form), form, maxLength)];
    }),
  );
  return (columns, row, maxLength) =>
    Object.fromEntries(
      columns.map((column) => [column.name, column.masked ? MASKED : shows.get(column)!(row, maxLength)]),
    );
}

/** A canonical value as `cellOf` takes it. */
function plain(value: Value, form: Form): Cell {
  if (value === null) return null;
  switch (form.kind) {
    case 'list':
      return (value as Value[]).map((item) => plain(item, form.element));
    case 'map':
      return (value as [Value, Value][]).map(([key, item]) => ({
        f0: plain(key, form.key),
        f1: plain(item, form.value),
      }));
    case 'struct':
      return Object.fromEntries(form.fields.map((field, at) => [`f${at}`, plain(partOf(value, at), field.form)]));
    case 'text':
      return decoded(value as string);
    case 'binary':
    case 'geometry':
      return `0x${hexOf(value as string)}`;
    case 'uuid':
      return uuidOf(value as string);
    case 'interval':
      return (value as number[]).map(String);
    case 'decimal':
      return withPoint(String(value as bigint), isWideDecimal(form) ? 0 : form.scale);
    default:
      return typeof value === 'boolean' || Number.isFinite(value) ? (value as Cell) : String(value as number | bigint);
  }
}
