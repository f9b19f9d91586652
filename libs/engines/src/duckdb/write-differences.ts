import { join, literal, sql, type Engine, type Sql } from '#engine';
import { MASKED, type DataType, type PlannedColumn, type Side } from '#model';
import { originalOf, sideValueOf, type Differences } from '#query';
import { columnAt, writeParquet } from '#sources';
import { exactEncoding, storable } from './storable.js';

export async function writeSide(engine: Engine, { plan, table }: Differences, side: Side, path: string): Promise<void> {
  const rows = sql`${table} where outcome in ('changed', ${literal(side === 'left' ? 'removed' : 'added')})`;
  const columns = plan.columns.toSorted((one, other) => one[side].index - other[side].index);
  const outputs: Sql[] = [];
  for (const column of columns) {
    const { type, index } = column[side];
    const own = column.retyped ? originalOf(column, side) : sideValueOf(column, side);
    const stored = column.masked ? literal(MASKED) : storable(own, type, await exactEncoding(engine, rows, own, type));
    outputs.push(sql`${stored} as ${columnAt(index)}`);
  }
  const visibleKey = plan.key.filter(({ masked }) => !masked).map((column) => sideValueOf(column, side));
  const order = plan.mode === 'position' ? [sql`"position"`] : visibleKey;
  const typeOf = (column: PlannedColumn): DataType => (column.masked ? { kind: 'text' } : column[side].type);
  await writeParquet(
    engine,
    sql`select ${join(outputs)} from ${rows} ${order.length > 0 ? sql`order by ${join(order)}` : sql``}`,
    columns.map((column) => ({ name: column[side].name, type: typeOf(column) })),
    path,
  );
}
