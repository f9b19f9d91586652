import { join, literal, sql, type Sql } from '#engine';
import { groupBy, type Counter, type DataType, type Field, type Problem } from '#model';
import { bytesOfFields, chunksOf } from './chunks.js';
import { convert, fromText } from '../types/convert.js';
import { parquetDecoder } from './decode.js';
import { columnAt, engineType } from '../types/engine-type.js';
import { fileLabel } from '../folder/file-label.js';
import { integerRangeOf } from './integer-range.js';
import { inGregorian } from './spark-calendar.js';
import { byLayout, scan } from './stored-file.js';
import { textRangeOf } from './text-range.js';
import type { Column, DataFile, RelationOptions, Table } from '../table.js';
import type { Layout, StoredFile, TableFile, TablePlan } from './table-plan.js';

export function tableOf(plan: TablePlan): Table {
  const files = plan.files.map(({ path, location, source, bytes, rows, partition, identity }): DataFile => {
    return { path, location, source, bytes, rows, partition, identity };
  });
  const indexes = new Map(files.map(({ path }, index) => [path, index]));
  const indexOf = ({ path }: DataFile): number => indexes.get(path)!;
  const boundsBy =
    <Range>(read: (file: StoredFile, storedName: string, label: string) => Promise<Range | undefined>) =>
    async (file: DataFile, index: number): Promise<Range | undefined> => {
      const [column, stored] = [plan.columns[index], plan.stored[index]];
      if (!column || !stored || file.partition?.has(column.name)) return undefined;
      return read(fileOf(plan, indexOf(file)), stored.name, fileLabel(plan.pin, file.path));
    };
  return {
    pin: plan.pin,
    columns: plan.columns,
    files,
    rows: files.reduce((sum, file) => sum + file.rows, 0),
    bytes: files.reduce((sum, file) => sum + file.bytes, 0),
    rowGroups: plan.files.reduce((sum, file) => sum + file.rowGroups, 0),
    warnings: plan.columns.filter((column) => holdsVariantBytes(column.type)).map(variantWarning),
    relation: (options = {}) => relationOf(plan, options, indexOf),
    asStored: () => ({
      columns: plan.stored,
      groups: [...byLayout(plan.files.filter((file) => file.rows > 0))].map(([layout, group]) => ({
        fields: layout.fields.filter(({ name }) => !plan.unread?.get(layout)?.has(name)),
        files: group,
      })),
      hasDeletions: plan.deletedRows !== undefined,
      hasComputedValues: plan.defaults !== undefined || plan.partitionValue !== undefined,
    }),
    chunksOf: (file) => chunksOf(plan, fileOf(plan, indexOf(file))),
    integerRange: boundsBy(integerRangeOf),
    textRange: boundsBy(textRangeOf),
  };
}

/** An address is a file's place in the table, followed by this many bits of a row's place in the file. */
const ROW_BITS = 40n;

export function firstAddress(table: Table, file: DataFile): bigint {
  return BigInt(table.files.indexOf(file)) << ROW_BITS;
}

/** The place in its table of the file that holds an address. */
export function fileAt(address: Sql): Sql {
  return sql`(${address} >> ${literal(ROW_BITS)})`;
}

/** The place in its file of the row at an address. */
export function rowAt(address: Sql): Sql {
  return sql`(${address} & ${literal((1n << ROW_BITS) - 1n)})`;
}

type PlacedFile = TableFile & { offset: number; index: number };

const fileOf = ({ files }: TablePlan, index: number): TableFile => files[index]!;

function relationOf(plan: TablePlan, options: RelationOptions, indexOf: (file: DataFile) => number): Sql {
  const { files: some, spans = [], at, position, address } = options;
  const paths = some && new Set(some.map((file) => file.path));
  let rows = 0;
  const place = (file: TableFile, index: number): PlacedFile => ({
    ...file,
    index,
    offset: (rows += file.rows) - file.rows,
  });
  const whole = at
    ? []
    : plan.files.flatMap((file, index) => (file.rows > 0 && (paths?.has(file.path) ?? true) ? place(file, index) : []));
  const selects = [...byLayout(whole)].flatMap(([layout, group]) =>
    [group.filter((file) => file.vector === undefined), group.filter((file) => file.vector !== undefined)]
      .filter((part) => part.length > 0)
      .map((part) => selectFrom(plan, layout, part, options)),
  );
  const selectSome = (index: number, filter: Sql): void => {
    const file = place(fileOf(plan, index), index);
    selects.push(sql`${selectFrom(plan, file.layout, [file], { position, address })} ${filter}`);
  };
  for (const { file, first, rows: count } of spans) {
    const index = indexOf(file);
    // With no filter, DuckDB pairs two files' rows by position as it reads them, and holds neither in memory.
    const isWhole = first === 0 && count === file.rows && fileOf(plan, index).vector === undefined;
    selectSome(
      index,
      isWhole ? sql`` : sql`where file_row_number between ${literal(first)} and ${literal(first + count - 1)}`,
    );
  }
  for (const [index, addresses] of groupBy(at ?? [], (one) => one >> ROW_BITS)) {
    const numbers = addresses.map((one) => literal(one - (index << ROW_BITS)));
    selectSome(Number(index), sql`where file_row_number in (${join(numbers)})`);
  }
  if (selects.length > 0) return unionOf(selects);
  const nulls = plan.columns.map(({ type }, index) => sql`null::${engineType(type)} as ${columnAt(index)}`);
  const extras = [...(position ? [sql`0::bigint as position`] : []), ...(address ? [sql`0::bigint as address`] : [])];
  return sql`(select ${join([...nulls, ...extras])} where false)`;
}

/** Files of one layout, of which all or none have deleted rows. */
function selectFrom(
  plan: TablePlan,
  layout: Layout,
  files: PlacedFile[],
  { position, address, only }: RelationOptions,
): Sql {
  const places = new Map(layout.fields.map(({ name, type }, index) => [name, { type, index }]));
  for (const name of plan.unread?.get(layout) ?? []) places.delete(name);
  const counted = new Set(files.map(({ counter }) => counter?.name));
  const decode = inGregorian(parquetDecoder(layout.int96), layout.calendar);
  const partitioned = new Set(files.flatMap((file) => [...file.partition.keys()]));
  const read: number[] = [];
  const outputs = plan.columns.map(({ name, type }, index) => {
    if (only && !only.includes(index)) return sql`null::${engineType(type)} as ${columnAt(index)}`;
    const stored = plan.stored[index] ?? { name, type };
    const place = places.get(stored.name);
    if (place) read.push(place.index);
    if (counted.has(name)) return sql`cast(${counterValue(files, name)} as ${engineType(type)}) as ${columnAt(index)}`;
    const initial = !place && plan.defaults?.get(stored.name);
    if (initial) return sql`${initial} as ${columnAt(index)}`;
    const expression = partitioned.has(name)
      ? perFile(files.map((file) => (plan.partitionValue ?? partitionValue)(file.partition.get(name) ?? null, type)))
      : convert(
          sql`stored.${columnAt(place?.index ?? 0)}`,
          place?.type ?? { kind: 'null' },
          stored.type,
          decode,
          plan.defaults,
        );
    return sql`${expression} as ${columnAt(index)}`;
  });

  const deletedRows = files.some((file) => file.vector !== undefined) && plan.deletedRows;
  if (position) {
    const inFile = deletedRows
      ? sql`row_number() over (partition by file_index order by file_row_number) - 1`
      : sql`file_row_number`;
    outputs.push(sql`(${perFile(files.map((file) => literal(file.offset)))} + ${inFile})::bigint as position`);
  }
  if (address) {
    const first = perFile(files.map((file) => sql`${literal(BigInt(file.index) << ROW_BITS)}::bigint`));
    outputs.push(sql`${first} + file_row_number as address`);
  }
  const partOf: Parameters<typeof scan>[2] = (file) => {
    const copy = only && file.partialCopy;
    const rangesOf = (): ReturnType<typeof bytesOfFields> => bytesOfFields(file, read, fileLabel(plan.pin, file.path));
    return copy && { path: copy.path, fetch: (signal) => copy.fetch(read.join(), rangesOf, signal) };
  };
  const select = sql`select ${join(outputs)} from ${scan(files, layout, partOf)}`;
  if (!deletedRows) return select;
  const vector = perFile(files.map((file) => literal(file.vector ?? -1)));
  return sql`${select} anti join ${deletedRows} deleted
    on deleted.vector = ${vector} and deleted.row_index = file_row_number`;
}

function counterValue(files: TableFile[], name: string): Sql {
  const part = (of: keyof Omit<Counter, 'name'>): Sql =>
    perFile(files.map(({ counter }) => sql`${counter?.name === name ? literal(counter[of]) : sql`null`}::hugeint`));
  return sql`${part('start')} + file_row_number * ${part('step')}`;
}

/** The value that belongs to the file a row came from. */
function perFile(values: Sql[]): Sql {
  return values.length === 1 ? join(values) : sql`[${join(values)}][file_index::bigint + 1]`;
}

export function partitionValue(text: string | null, type: DataType): Sql {
  if (text === null) return sql`null::${engineType(type)}`;
  // A NUL would end the text of the query.
  return fromText(sql`(${join(text.split('\0').map(literal), sql` || chr(0) || `)})`, type);
}

/** Balanced, since DuckDB limits how deep a query may nest. */
function unionOf(selects: Sql[]): Sql {
  if (selects.length === 1) return sql`(${join(selects)})`;
  const half = selects.length >> 1;
  return sql`(${unionOf(selects.slice(0, half))} union all ${unionOf(selects.slice(half))})`;
}

export function holdsVariantBytes(type: DataType): boolean {
  if (type.kind === 'list') return holdsVariantBytes(type.element);
  if (type.kind === 'map') return holdsVariantBytes(type.value);
  if (type.kind !== 'struct') return false;
  const isPart = (field: Field): boolean => field.type.kind === 'binary' && ['metadata', 'value'].includes(field.name);
  if (type.fields.length === 2 && type.fields.every(isPart)) return true;
  return type.fields.some((field) => holdsVariantBytes(field.type));
}

function variantWarning({ name }: Column): Problem {
  const message = `The variants in "${name}" are compared as bytes, so one value in two encodings counts as changed.`;
  return { code: 'compared_as_bytes', message };
}
