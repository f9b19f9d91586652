import type { Sql } from '#engine';
import { formOf, isNested, type DiffOptions, type Field, type Form, type Row } from '#model';
import { canonical, type Dialect, type OpenTable } from '#query';
import { columnAt } from '#sources';

/** Up to this many rows, every count and quantile is exact. */
export const SMALL_TABLE_ROWS = 100_000;
export const MAX_TOP_VALUES = 100;
/** An estimate can be far out, so values are counted one by one well past `MAX_TOP_VALUES`. */
export const MAX_COUNTED_VALUES = 1000;
export const MAX_TEXT_LENGTH = 200;
/** Memory grows with the columns of a query. Parquet is stored by column, so more queries decode nothing twice. */
const COLUMNS_PER_QUERY = 40;
/** Each query is planned over all the table's columns, which in a small table costs as much as reading its own. */
const MOST_QUERIES = 8;

export interface ProfileOptions extends Pick<DiffOptions, 'key' | 'mask'> {
  /** The columns whose distinct values are counted exactly, however large the table. */
  counted?: string[];
  /** The indexes of the columns that are profiled. By default all are. */
  columns?: number[];
}

export interface ProfiledColumn extends Field {
  /** In the table. */
  index: number;
  form: Form;
  /** Its canonical value, over the table's relation. */
  value: Sql;
  masked: boolean;
  /** Its distinct values are never estimated. */
  counted: boolean;
  /** The results of its aggregates so far, for each group. */
  found: Row[];
}

export function profiledColumns(
  dialect: Dialect,
  table: OpenTable,
  { mask = [], counted = [], columns }: ProfileOptions,
): ProfiledColumn[] {
  return table.columns.flatMap(({ name, type }, index) => {
    if (columns && !columns.includes(index)) return [];
    const form = formOf(type);
    const value = canonical(columnAt(index), type, form, dialect);
    return { name, type, index, form, value, masked: mask.includes(name), counted: counted.includes(name), found: [] };
  });
}

/** As many columns at a time as one query should take. */
export function* inBatches(columns: ProfiledColumn[], { rows }: Pick<OpenTable, 'rows'>): Generator<ProfiledColumn[]> {
  const size = Math.max(COLUMNS_PER_QUERY, rows <= SMALL_TABLE_ROWS ? Math.ceil(columns.length / MOST_QUERIES) : 0);
  for (let at = 0; at < columns.length; at += size) yield columns.slice(at, at + size);
}

export function showsValues({ type, masked }: ProfiledColumn): boolean {
  return !masked && !isNested(type) && !['variant', 'interval', 'geometry'].includes(type.kind);
}
