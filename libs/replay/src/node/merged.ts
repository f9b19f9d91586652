import { join, name, sql, type Sql } from '#engine';
import type { Table } from '#sources';
import { comparedColumns } from '../effect.js';
import type { ReplayedNode } from './replayed-node.js';

/**
 * What two batches of an incremental model leave in its table, for the keys that either writes. A row that only one
 * of them writes stays as it was under the other, so a longer look back is no effect. Undefined where the
 * batches are that already, as when rows are appended.
 */
export async function merged(node: ReplayedNode, one: Table, other: Table): Promise<[Table, Table] | undefined> {
  const { sandbox } = node;
  const { config = {} } = node.version('now').node;
  const isDeclared = config['materialized'] === 'incremental';
  const given = [(isDeclared ? config['unique_key'] : node.options.key) ?? []].flat();
  const common = comparedColumns(one, other, {}).map((column) => column.toLowerCase());
  const key = given.map(String).filter((column) => common.includes(column.toLowerCase()));
  if (key.length === 0 || key.length < given.length || config['incremental_strategy'] === 'append') return undefined;

  const kept = name(await node.tableOf(node.name, 'baseline'));
  const keptColumns = node.version('baseline').rows?.columns ?? [];
  const using = join(key.map(name));
  const filled = async (own: Table, rest: Table): Promise<Table> => {
    const [written, touched] = [name(await sandbox.add(own)), name(await sandbox.add(rest))];
    const columns: Sql[] = own.columns
      .filter((column) => keptColumns.includes(column.name))
      .map((column) => name(column.name));
    const select = sql`
      from ${written} union all by name
      select ${join(columns)} from ${kept} semi join ${touched} using (${using}) anti join ${written} using (${using})`;
    return sandbox.table(select.compile().text);
  };
  const tables: [Table, Table] = [await filled(one, other), await filled(other, one)];
  return tables[0].rows + tables[1].rows > one.rows + other.rows ? tables : undefined;
}
