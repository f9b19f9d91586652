import { DuckDBTypeId } from '@duckdb/node-api';
import { join, only, sql, type Engine } from '#engine';
import { DriftlineError } from '#model';
import type { FilterOptions } from '#query';
import { columnAt, fileAt, readError, rowAt, type Span, type Table } from '#sources';
import { compileExpression, reasonOf } from './compile.js';
import { invalidExpression, WHERE } from './usage.js';

/**
 * The table with only the rows for which `where` is true: `rows` counts them, and `position` numbers them anew.
 * `where` is a user's text, and can read nothing but the unmasked columns of one row.
 */
export async function filterTable(
  engine: Engine,
  table: Table,
  where: string,
  options: FilterOptions = {},
): Promise<Table> {
  const {
    expression: condition,
    withInputs,
    columns: read,
  } = await compileExpression(engine, where, {
    uri: table.pin.uri,
    columns: table.columns,
    usage: WHERE,
    ...options,
  });
  const columns = table.columns.map((_, index) => columnAt(index));
  const relation: Table['relation'] = (shape) => {
    const position = shape?.position ? [sql`row_number() over (order by "position") - 1 as "position"`] : [];
    const address = shape?.address ? [sql`address`] : [];
    // Given a bare comparison, DuckDB skips row groups by their minimum and maximum, which old writers got wrong.
    return sql`(select ${join([...columns, ...position, ...address])} from ${withInputs(table.relation({ ...shape, only: shape?.only && [...shape.only, ...read] }))}
      where [${condition}][1])`;
  };
  try {
    const probe = await engine.read(sql`select ${condition} from ${withInputs(table.relation())} limit 0`);
    if (probe.columnTypeId(0) !== DuckDBTypeId.BOOLEAN) {
      throw invalidExpression(WHERE, `gives ${probe.columnType(0).toString()}, not true or false`);
    }
    const { chunksOf, ...rest } = table;
    const { rows, kept } = await countKept(engine, table, relation);
    return { ...rest, rows, relation, filter: { columns: read, chunksOf, kept } };
  } catch (error) {
    engine.signal?.throwIfAborted();
    const fault = readError([table], error);
    if (fault instanceof DriftlineError) throw fault;
    throw invalidExpression(WHERE, `fails on ${table.pin.uri} (${reasonOf(error)})`, error);
  }
}

async function countKept(
  engine: Engine,
  table: Table,
  relation: Table['relation'],
): Promise<{ rows: number; kept?: Span[] }> {
  if (!table.chunksOf)
    return { rows: Number(only((await engine.read(sql`select count(*) from ${relation()}`)).getRows())[0]) };
  const found = await engine.read(sql`
    select ${fileAt(sql`address`)} as file, count(*), ${rowAt(sql`min(address)`)}, ${rowAt(sql`max(address)`)}
    from ${relation({ address: true })} group by file`);
  const files = found
    .getRows()
    .map((row) => row.map(Number) as [file: number, rows: number, first: number, last: number]);
  return {
    rows: files.reduce((sum, [, rows]) => sum + rows, 0),
    kept: files.map(([file, , first, last]) => ({ file: table.files[file]!, first, rows: last - first + 1 })),
  };
}
