import { DuckDBTypeId } from '@duckdb/node-api';
import { join, only, sql, type Engine } from '#engine';
import { DriftlineError } from '#model';
import type { FilterOptions } from '#query';
import { columnAt, readError, type Table } from '#sources';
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
    return sql`(select ${join([...columns, ...position, ...address])} from ${withInputs(table.relation(shape))}
      where [${condition}][1])`;
  };
  try {
    const probe = await engine.read(sql`select ${condition} from ${withInputs(table.relation())} limit 0`);
    if (probe.columnTypeId(0) !== DuckDBTypeId.BOOLEAN) {
      throw invalidExpression(WHERE, `gives ${probe.columnType(0).toString()}, not true or false`);
    }
    const count = only(await engine.rows<{ rows: string }>(sql`select count(*) as rows from ${relation()}`));
    const { chunksOf, ...rest } = table;
    return { ...rest, rows: Number(count.rows), relation, filter: { columns: read, chunksOf } };
  } catch (error) {
    engine.signal?.throwIfAborted();
    const fault = readError([table], error);
    if (fault instanceof DriftlineError) throw fault;
    throw invalidExpression(WHERE, `fails on ${table.pin.uri} (${reasonOf(error)})`, error);
  }
}
