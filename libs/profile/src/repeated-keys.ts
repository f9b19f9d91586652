import { join, name, only, sql, zip, type Sql } from '#engine';
import { planDiff } from '#model';
import { all, countEach, same, type Connection, type OpenTable } from '#query';
import { SMALL_TABLE_ROWS, type ProfiledColumn } from './columns.js';
import { eachGroup, type Groups } from './groups.js';

/** For each group, its rows beyond the first of their key. */
export async function repeatedKeys(
  connection: Connection,
  table: OpenTable,
  groups: Groups,
  key: ProfiledColumn[],
): Promise<number[]> {
  if (connection.shortcuts && !groups.segmented && only(groups.rows) > SMALL_TABLE_ROWS) {
    const schema = { uri: table.pin.uri, columns: table.columns };
    const plan = planDiff(schema, schema, { key: key.map((column) => column.name) });
    if (await connection.shortcuts.hasUniqueKeys(plan, 'right', table, groups.files)) return [0];
  }
  const values = [...(groups.segmented ? [sql`segment`] : []), ...key.map((column) => column.value)];
  const found = await connection.values(
    sql`select count(*) as keys from (select distinct ${join(values)} from ${groups.relation()}) ${eachGroup(groups)}`,
  );
  return zip(groups.rows, found).map(([rows, { keys }]) => rows - Number(keys));
}

/** How many keys both sets of rows have. It reads the key alone. */
export async function sharedKeys(
  connection: Connection,
  many: Groups,
  few: Groups,
  key: ProfiledColumn[],
): Promise<number> {
  const keysOf = (rows: Groups, side: string): Sql =>
    sql`(select ${join(key.map(({ value }, index) => sql`${value} as ${name(`${side}${index}`)}`))} from ${rows.relation()})`;
  const matches = all(key.map((_, index) => same(name(`many${index}`), name(`few${index}`))));
  const shared = sql`(select distinct * from ${keysOf(many, 'many')} semi join ${keysOf(few, 'few')} on ${matches})`;
  return (await countEach(connection, { keys: sql`count(*)` }, shared)).keys;
}
