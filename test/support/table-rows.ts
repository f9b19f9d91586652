import { join, sql, type Engine } from '#engine';
import { columnAt, convert, openTable, pinTable, widen, type Table } from '#sources';

export async function open(engine: Engine, reference: string) {
  return openTable(engine, await pinTable(engine, reference));
}

/** Every row in the order of its position, with each value as DuckDB's text. */
export async function textRows(engine: Engine, table: Table) {
  const texts = table.columns.map((_, index) => sql`${columnAt(index)}::varchar`);
  const query = sql`select ${join(texts)} from ${table.relation({ position: true })} order by position`;
  return (await engine.read(query)).getRowsJson();
}

/** How many rows each side holds that the other lacks, copies counted. Columns are matched by place. */
export async function unmatchedRows(engine: Engine, left: Table, right: Table) {
  const types = left.columns.map(({ type }, index) => widen(type, right.columns[index]!.type)!);
  const [a, b] = [left, right].map((table) => {
    const columns = table.columns.map(({ type }, index) => convert(columnAt(index), type, types[index]!));
    return sql`select ${join(columns)} from ${table.relation()}`;
  });
  const [counts] = await engine.rows(sql`select
    (select count(*)::integer from (${a!} except all ${b!})) as "left",
    (select count(*)::integer from (${b!} except all ${a!})) as "right"`);
  return counts;
}
