import { join, only, sql, type Engine, type Sql } from '#engine';
import type { Total } from '#model';
import type { Aggregate, FilterOptions, OpenTable } from '#query';
import { columnAt, engineType, type Table } from '#sources';
import { aggregateTable } from './aggregate.js';
import { filterTable } from './filter.js';
import { digitsOf, rebuiltNumber } from './rebuild-aggregate.js';
import { ExpressionReader, type Target } from './rebuild.js';
import { parseExpression } from './syntax.js';
import { WHERE, type Usage } from './usage.js';

/** A user's condition over a table's relation on another engine, and the indexes of the columns that it reads. */
export async function rebuiltFilter(
  local: Engine,
  target: Target,
  table: Table,
  where: string,
  options: FilterOptions,
): Promise<{ test: Sql; columns: number[] }> {
  await filterTable(local, withoutRows(table), where, options);
  const reader = new ExpressionReader(local, target, table, { ...options, usage: WHERE });
  return { test: await reader.condition(await parseExpression(local, where)), columns: [...reader.columns] };
}

/** The query of `Connection.aggregate` on another engine. Each of its rows has the `digits` of a total. */
export async function rebuiltAggregate(
  local: Engine,
  target: Target,
  table: OpenTable,
  aggregate: Aggregate,
  segmented?: OpenTable['relation'],
): Promise<{ query: Sql } & Pick<Total, 'exact'>> {
  const { exact } = only(await aggregateTable(local, withoutRows(table), aggregate));
  const usage: Usage = { kind: 'aggregate', setting: aggregate.setting };
  const reader = new ExpressionReader(local, target, table, { usage });
  const digits = digitsOf(target, await rebuiltNumber(reader, await parseExpression(local, aggregate.sql, usage)));
  const rows = (segmented ?? table.relation)({ columns: [...reader.columns] });
  const groups = segmented ? sql`group by segment order by segment` : sql``;
  return { query: sql`select ${digits} as digits from ${rows} ${groups}`, exact };
}

/** For DuckDB to check a user's SQL against. */
function withoutRows(table: Table): Table {
  const nulls = table.columns.map(({ type }, index) => sql`null::${engineType(type)} as ${columnAt(index)}`);
  return { ...table, chunksOf: undefined, relation: () => sql`(select ${join(nulls)} where false)` };
}
