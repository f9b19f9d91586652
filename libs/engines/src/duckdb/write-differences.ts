import { join, literal, sql, type Sql } from '#engine';
import { MASKED, type DataType, type PlannedColumn, type Side } from '#model';
import { columnAt, writeParquet } from '#sources';
import { sideValueOf, type Differences } from '#query';
import { originalOf } from '#query';
import { exactEncoding, storable } from './storable.js';

/**
 * Writes every removed row and the before of every changed row to one Parquet file, and every added row and the after
 * of every changed row to the other. Each has the compared columns, under its own side's names and types.
 */
export async function writeDifferences(
  differences: Differences,
  paths: { leftOnly: string; rightOnly: string },
): Promise<void> {
  await writeSide(differences, 'left', paths.leftOnly);
  await writeSide(differences, 'right', paths.rightOnly);
}

async function writeSide({ engine, plan, table }: Differences, side: Side, path: string): Promise<void> {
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
