import { cellOf, formOf, isWideDecimal, MASKED, withPoint } from '#model';
import type { Cell, Form, Row, Samples } from '#model';
import { canonical } from './canonical.js';
import { isChangedIn, type Column, type Differences, type Tables } from './pair-rows.js';
import { compareRows, decoded, hexOf, uuidOf, type Value, partOf } from './value.js';

type Change = keyof Samples;

/** Up to `limit` rows of one kind as a report shows them: by key or position, and then by value. */
export function* samplesOf<Kind extends Change>(
  tables: Tables,
  { rows, partnerOf }: Differences,
  change: Kind,
  { limit, maxCellLength }: { limit: number; maxCellLength?: number },
): Generator<Samples[Kind][number]> {
  const { mode, key, values, columns } = tables;
  const [before, after] = [rowReader(columns, 'left', maxCellLength), rowReader(columns, 'right', maxCellLength)];
  const order = sampleOrder(tables, change === 'changed' ? partnerOf : undefined);
  for (const row of mode === 'position' ? rows[change].slice(0, limit) : firstOf(rows[change], limit, order)) {
    if (change === 'changed') {
      const partner = partnerOf(row);
      const changed = columns.filter((column) => values.includes(column) && isChangedIn(column, row, partner));
      const keyCells = mode === 'position' ? { row: row + 1 } : after(key, partner);
      yield { key: keyCells, before: before(changed, row), after: after(changed, partner) };
    } else yield (change === 'removed' ? before : after)(columns, row);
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
function rowReader(all: Column[], side: 'left' | 'right', maxLength?: number): (columns: Column[], row: number) => Row {
  const shows = new Map(
    all.map((column): [Column, (row: number) => Cell] => {
      const form = formOf(column[side].type);
      const convert = canonical(column[side].type, form);
      return [column, (row) => cellOf(plain(convert(column.stored(row)), form), form, maxLength)];
    }),
  );
  return (columns, row) =>
    Object.fromEntries(columns.map((column) => [column.name, column.masked ? MASKED : shows.get(column)!(row)]));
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
