import { join, name, sql, type Sql } from '#engine';
import { countOnly, formOf, type Cell, type Form, type Sample } from '#model';
import { canonical, isReadable, type Connection, type Dialect, type OpenTable } from '#query';
import { columnAt } from '#sources';
import { sampleColumn, type Kind, type Value } from './sample-column.js';

// Each engine only draws the rows. Their statistics are worked out here, so they are the same on all.

export interface SampledColumn {
  name: string;
  form: Form;
  /** Its canonical value, over the rows' relation. */
  value: Sql;
  masked: boolean;
}

/** A share that 5,000 rows give is within 1.5 points. A wide table gets fewer, so that the cost stays level. */
export const sampleSizeOf = (columns: number): number => Math.round(Math.min(5000, Math.max(400, 100_000 / columns)));

/** The statistics of at most `sampleSizeOf` of a relation's `rows`. `widen` adds the columns that the relation lacks. */
export async function sampleRows(
  connection: Connection,
  columns: readonly SampledColumn[],
  relation: Sql,
  rows: number,
  widen: (some: Sql) => Sql | Promise<Sql> = (some) => some,
): Promise<Sample> {
  if (rows === 0 || columns.length === 0) return countOnly(rows);
  const most = sampleSizeOf(columns.length);
  const some =
    rows <= most
      ? relation
      : await connection.store('sample', connection.dialect.sample(sql`select * from ${relation}`, most));
  const tuples = await connection.tuples(
    sql`select ${selectionOf(connection.dialect, columns)} from ${await widen(some)}`,
  );
  return sampleOf(columns, tuples, rows);
}

export function sampleOf(columns: readonly SampledColumn[], tuples: readonly Cell[][], rows: number): Sample {
  const sampled = columns.map(({ name: column, form, masked }, index) => {
    const kind = kindOf(form);
    const valueOf = (cell: Cell = null): Value =>
      cell === null || (typeof cell === 'string' && TEXTS.includes(kind)) ? cell : Number(cell);
    return sampleColumn(
      column,
      kind,
      masked,
      tuples.map((tuple) => valueOf(tuple[index])),
    );
  });
  return tuples.length === 0 ? countOnly(rows) : { rows, sampled: tuples.length, columns: sampled };
}

const TEXTS: Kind[] = ['text', 'label'];

export function kindOf({ kind }: Form): Kind {
  if (kind === 'integer' || kind === 'float' || kind === 'decimal') return 'number';
  if (kind === 'boolean' || kind === 'uuid') return 'label';
  return kind === 'text' || kind === 'date' || kind === 'timestamp' ? kind : 'other';
}

export function selectionOf(dialect: Dialect, columns: readonly SampledColumn[]): Sql {
  return join(columns.map((column, index) => sql`${fetched(dialect, column)} as ${name(`sampled${index}`)}`));
}

export function fetched(dialect: Dialect, { form, value }: Pick<SampledColumn, 'form' | 'value'>): Sql {
  switch (form.kind) {
    case 'integer':
    case 'float':
    case 'decimal':
      return dialect.toDouble(value, form);
    case 'date':
    case 'timestamp':
      return sql`round(cast(${dialect.nanos(value, form)} as double) / 1e6)`;
    case 'text':
    case 'boolean':
    case 'uuid':
      return sql`left(${dialect.toText(value, form)}, 200)`;
    default:
      return sql`case when ${value} is not null then 1 end`;
  }
}

export interface ColumnChoice {
  exclude?: readonly string[];
  mask?: readonly string[];
}

/** The columns of a table whose values matter and that its engine can read, with their places in it. */
export function sampledColumns(
  dialect: Dialect,
  table: OpenTable,
  { exclude = [], mask = [] }: ColumnChoice,
): (SampledColumn & { index: number })[] {
  return table.columns.flatMap(({ name: column, type }, index) => {
    if (exclude.includes(column) || !isReadable(table, index)) return [];
    const form = formOf(type);
    return {
      name: column,
      form,
      index,
      value: canonical(columnAt(index), type, form, dialect),
      masked: mask.includes(column),
    };
  });
}

/** Some of a table's files, or all of it. */
export function sampleTable(
  connection: Connection,
  table: OpenTable,
  choice: ColumnChoice,
  files = table.files,
): Promise<Sample> {
  const columns = sampledColumns(connection.dialect, table, choice);
  const isWhole = files === table.files;
  const relation = table.relation({ columns: columns.map(({ index }) => index), ...(!isWhole && { files }) });
  return sampleRows(
    connection,
    columns,
    relation,
    isWhole ? table.rows : files.reduce((sum, { rows }) => sum + rows, 0),
  );
}
