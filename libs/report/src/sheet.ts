import { isStruct, MASKED, type Cell, type DifferingRow, type Row, type RowLayout, type TableDiff } from '#model';
import { CSV_OPTIONS } from './csv.js';
import { changedFirst } from './values/lone-rows.js';
import { columnTypes, fieldShape, shapeOf, type Shape } from './values/shape.js';

/** Differing rows as the records of one spreadsheet. */
export interface Sheet {
  header: string[];
  record(row: DifferingRow, table?: string): Cell[];
}

/** For the start of a sheet. Without a byte order mark, Excel reads UTF-8 in the machine's own encoding. */
export const SHEET_OPTIONS = { ...CSV_OPTIONS, bom: true };

/** A column, and the fields inside it that lead to one cell. */
type Path = string[];

/**
 * A line is a row: its status, its key, the names of the columns that changed, and each value before and after. With
 * `named`, it starts with its table, and tables share the columns that have one name.
 */
export function sheetOf(layouts: readonly RowLayout[], named = false): Sheet {
  const tables = new Map(layouts.map((layout) => [layout.table, placesOf(layout)]));
  const pathsOf = (part: 'key' | 'values'): Map<string, Path> =>
    new Map([...tables.values()].flatMap((places) => [...places[part]].map(([id, { path }]) => [id, path] as const)));
  const [keys, values] = [pathsOf('key'), pathsOf('values')];
  const own = [...(named ? ['table'] : []), 'status'];
  const valueTitles = [...values.values()].flatMap((path) => [`before.${path.join('.')}`, `after.${path.join('.')}`]);
  const taken = new Set([...own, 'changedColumns', ...valueTitles].map((title) => title.toLowerCase()));
  const keyTitles = [...keys.values()]
    .map((path) => path.join('.'))
    .map((title) => (taken.has(title.toLowerCase()) ? `key.${title}` : title));
  const [keyIds, valueIds] = [[...keys.keys()], [...values.keys()]];
  return {
    header: distinct([...own, ...keyTitles, 'changedColumns', ...valueTitles]),
    record({ change, key, before, after, changedColumns }, table = layouts[0]?.table ?? '') {
      const places = tables.get(table);
      return [
        ...(named ? [table] : []),
        change,
        ...keyIds.map((id) => cellAt(key, places?.key.get(id), change === 'removed' ? 0 : 1)),
        changedColumns.length > 0 ? inline(changedColumns) : null,
        ...valueIds.flatMap((id) => [before, after].map((row, side) => cellAt(row, places?.values.get(id), side))),
      ];
    },
  };
}

/** The compared columns of a diff, with those that changed first. */
export function layoutOf(diff: TableDiff): RowLayout {
  const { name: table, rows, schema, settings } = diff;
  const types = columnTypes(diff);
  const key = rows?.key ?? [];
  const leftOut = new Set([...key, ...schema.added.map(({ name }) => name), ...(settings?.exclude ?? [])]);
  const names = [...types.keys()].filter((name) => !leftOut.has(name));
  const typed = (name: string): RowLayout['key'][number] => ({ name, types: types.get(name) ?? ['NULL', 'NULL'] });
  return {
    table,
    key: rows?.mode === 'position' ? [{ name: 'row', types: ['BIGINT', 'BIGINT'] }] : key.map(typed),
    values: changedFirst(names, new Map(Object.entries(rows?.changedByColumn ?? {}))).map(typed),
  };
}

/** A report's samples as differing rows. A changed one has only the columns that changed. */
export function sampledRows({ samples, rows }: Pick<TableDiff, 'samples' | 'rows'>): DifferingRow[] {
  const alone = (row: Row): Omit<DifferingRow, 'change'> => ({
    key: Object.fromEntries((rows?.key ?? []).map((name) => [name, row[name] ?? null])),
    before: null,
    after: null,
    changedColumns: [],
  });
  return [
    ...samples.changed.map((pair): DifferingRow => ({
      change: 'changed',
      ...pair,
      changedColumns: Object.keys(pair.after),
    })),
    ...samples.removed.map((before): DifferingRow => ({ ...alone(before), change: 'removed', before })),
    ...samples.added.map((after): DifferingRow => ({ ...alone(after), change: 'added', after })),
  ];
}

/** Where a cell's value lies in a row, and its shape on each side that has it. */
interface Place {
  path: Path;
  shapes: (Shape | undefined)[];
}

function placesOf({ key, values }: RowLayout): Record<'key' | 'values', Map<string, Place>> {
  const spread = (path: Path, shapes: Place['shapes']): Place[] => {
    const fields = new Set(shapes.flatMap((shape) => (shape?.kind === 'struct' ? [...shape.fields.keys()] : [])));
    const whole = shapes.map((shape) => (shape?.kind === 'struct' ? undefined : shape));
    return [
      ...(whole.some(Boolean) ? [{ path, shapes: whole }] : []),
      ...[...fields].flatMap((name) =>
        spread(
          [...path, name],
          shapes.map((shape) => fieldShape(shape, name)),
        ),
      ),
    ];
  };
  const byPath = (columns: RowLayout['key']): Map<string, Place> =>
    new Map(
      columns
        .flatMap(({ name, types }) => spread([name], types.map(shapeOf)))
        .map((place) => [JSON.stringify(place.path), place]),
    );
  return { key: byPath(key), values: byPath(values) };
}

function cellAt(row: Row | null, place: Place | undefined, side: number): Cell {
  const shape = place?.shapes[side];
  if (!row || !place || !shape) return null;
  let cell: Cell = row;
  for (const name of place.path) {
    if (!isStruct(cell)) return cell === MASKED ? MASKED : null;
    // Empty cells alone would not tell this struct from a NULL one.
    if (cell !== row && Object.values(cell).every((field) => field === null)) return 'NULL';
    cell = Object.hasOwn(cell, name) ? (cell[name] ?? null) : null;
  }
  return typeof cell === 'object' && cell !== null ? inline(cell, shape) : cell;
}

/** A list as `a; b`, a map as `a: 1; b: 2`, and what is nested in them in brackets. */
function inline(cell: Cell[] | Row, shape?: Shape): string {
  const part = (value: Cell | undefined, inner?: Shape): string => {
    if (value === null || value === undefined) return 'NULL';
    if (typeof value === 'object') return Object.keys(value).length > 0 ? `(${inline(value, inner)})` : '()';
    const text = String(value);
    return /^$|^NULL$|^\s|\s$|[;()"]|: /.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const parts = Array.isArray(cell)
    ? cell.map((item) =>
        shape?.kind === 'map' && isStruct(item)
          ? `${part(item['key'], shape.key)}: ${part(item['value'], shape.value)}`
          : part(item, shape?.kind === 'list' ? shape.element : undefined),
      )
    : Object.entries(cell).map(([name, field]) => `${part(name)}: ${part(field, fieldShape(shape, name))}`);
  return parts.length > 0 ? parts.join('; ') : '()';
}

/** Spreadsheets take titles that differ only in case for one. */
function distinct(titles: string[]): string[] {
  const seen = new Set<string>();
  return titles.map((title) => {
    let free = title;
    for (let count = 2; seen.has(free.toLowerCase()); count++) free = `${title} (${count})`;
    seen.add(free.toLowerCase());
    return free;
  });
}
