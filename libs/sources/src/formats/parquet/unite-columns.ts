import { sql, type Engine, type Sql } from '#engine';
import {
  COUNTER_TYPE,
  DriftlineError,
  groupBy,
  isNested,
  typeName,
  type DataType,
  type Field,
  type NonEmpty,
} from '#model';
import { columnAt } from '../../types/engine-type.js';
import { decodingError } from '../../stored/read-error.js';
import { byLayout, scan } from '../../stored/stored-file.js';
import type { Layout, TableFile } from '../../stored/table-plan.js';
import type { Column } from '../../table.js';
import { widen } from '../../types/widen.js';

/** A column as the files of one layout have it. */
export interface Part extends Field {
  layout: Layout;
  files: NonEmpty<TableFile>;
  /** Its place among the layout's fields. Absent for a counter and for partition folders. */
  place?: number;
  untyped?: boolean;
  blank?: boolean;
}

type LabelOf = (path: string) => string;

const DOUBLE: DataType = { kind: 'float', bits: 64 };

/**
 * One column for each name that the files have, less those `leftOut`. A writer guesses the type of a column that holds
 * only NULL, so such `blanks` have no say in it. Rows are read only where the footers' types conflict.
 */
export async function uniteColumns(
  engine: Engine,
  files: TableFile[],
  leftOut: ReadonlySet<string>,
  labelOf: LabelOf,
): Promise<{ columns: Column[]; blanks: Part[] }> {
  const byName = groupBy(partsOf(files), ({ name }) => name);
  const holds = (part: Part, test: (value: Sql) => Sql): Promise<boolean> => holdsAny(engine, part, test, labelOf);
  const hasRows = files.some(({ rows }) => rows > 0);
  const columns: Column[] = [];
  for (const [name, parts] of byName) {
    if (leftOut.has(name) && parts.every(({ type }) => type.kind === 'integer')) continue;
    const filled = (): Part[] => parts.filter(({ blank }) => !blank);
    // Statistics may be missing, and say nothing of a nested column.
    if (!commonType(filled())) {
      for (const part of filled()) part.blank = !(await holds(part, (value) => sql`${value} is not null`));
    }
    if (filled().length === 0) {
      columns.push({ name, type: commonType(parts) ?? { kind: 'null' }, ...(hasRows && { blank: true }) });
      continue;
    }
    const type = commonType(filled());
    const typing = type ? { type } : await typeOfNumbers(filled(), holds);
    if (!typing) throw conflict(filled(), labelOf);
    columns.push({ name, ...typing, ...(parts.every(({ untyped }) => untyped) && { untyped: true }) });
  }
  return { columns, blanks: [...byName.values()].flat().filter(({ blank }) => blank) };
}

function partsOf(all: TableFile[]): Part[] {
  const groups = [...byLayout(all)];
  const stored = groups.flatMap(([layout, files]) =>
    layout.fields.map((field, place): Part => {
      const isBlank = ({ rows, blank }: TableFile): boolean =>
        rows === 0 || (!isNested(field.type) && blank.includes(field.name));
      return { ...field, layout, files, place, blank: field.type.kind === 'null' || files.every(isBlank) };
    }),
  );
  const unstored = groups.flatMap(([layout, files]): Part[] => {
    const counters = new Set(files.flatMap(({ counter }) => counter?.name ?? []));
    const folders = new Set(files.flatMap(({ partition }) => [...partition.keys()]));
    return [
      ...Array.from(counters, (name): Part => ({ name, type: COUNTER_TYPE, layout, files })),
      ...Array.from(folders, (name): Part => ({ name, type: { kind: 'text' }, untyped: true, layout, files })),
    ];
  });
  return [...stored, ...unstored];
}

function commonType(parts: Part[]): DataType | undefined {
  return parts.reduce<DataType | undefined>((known, { type }) => known && widen(known, type), { kind: 'null' });
}

/** pandas writes integers as floats once one of them is NULL. No type holds both, so the values decide. */
async function typeOfNumbers(
  parts: Part[],
  holds: (part: Part, test: (value: Sql) => Sql) => Promise<boolean>,
): Promise<Pick<Column, 'type' | 'alternative'> | undefined> {
  const [integers = [], floats = []] = ['integer', 'float'].map((kind) =>
    parts.filter(({ type }) => type.kind === kind),
  );
  const whole = commonType(integers);
  if (whole?.kind !== 'integer' || integers.length + floats.length < parts.length) return undefined;
  const noneHolds = async (some: Part[], test: (value: Sql) => Sql): Promise<boolean> => {
    for (const part of some) if (await holds(part, test)) return false;
    return true;
  };
  const isLarge = (value: Sql): Sql => sql`${value} not between -9007199254740992 and 9007199254740992`;
  const fitsDouble = await noneHolds(integers, (value) => isLarge(sql`${value}::hugeint`));
  const fitsWhole = await noneHolds(
    floats,
    (value) => sql`${value} <> trunc(${value}) or ${isLarge(value)} ${whole.signed ? sql`` : sql`or ${value} < 0`}`,
  );
  if (fitsWhole) return { type: whole, ...(fitsDouble && { alternative: DOUBLE }) };
  return fitsDouble ? { type: DOUBLE } : undefined;
}

/** Whether any value passes the test. Those that are not stored are taken to. */
async function holdsAny(
  engine: Engine,
  { layout, files, place }: Part,
  test: (value: Sql) => Sql,
  labelOf: LabelOf,
): Promise<boolean> {
  if (place === undefined) return true;
  const query = sql`select true from ${scan(files, layout)} where ${test(columnAt(place))} limit 1`;
  const found = await engine.rows(query).catch((error: unknown) => {
    throw decodingError([{ files, labelOf }], error);
  });
  return found.length > 0;
}

function conflict(parts: Part[], labelOf: LabelOf): DriftlineError {
  const at = parts.findIndex((_, index) => !commonType(parts.slice(0, index + 1)));
  const [{ name, type, files }, known] = [parts[at]!, commonType(parts.slice(0, at))!];
  return new DriftlineError(
    'schema_conflict',
    `The column "${name}" is ${typeName(type)} in ${labelOf(files[0].path)} but ${typeName(known)} in other files ` +
      'of the table, and no type holds both exactly. Write the files with one type.',
  );
}
