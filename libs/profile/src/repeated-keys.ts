import { join, name, sql, type Engine, type Sql } from '#engine';
import { planDiff } from '#model';
import type { Table } from '#sources';
import { hasUniqueKeys } from '#engines';
import { all, same } from '#query';
import { eachGroup, type Groups } from './groups.js';
import { SMALL_TABLE_ROWS, type ProfiledColumn } from './profile-columns.js';

/** For each group, its rows beyond the first of their key. */
export async function repeatedKeys(
  engine: Engine,
  table: Table,
  groups: Groups,
  key: ProfiledColumn[],
): Promise<number[]> {
  if (!groups.segmented && groups.rows[0]! > SMALL_TABLE_ROWS) {
    const schema = { uri: table.pin.uri, columns: table.columns };
    const plan = planDiff(schema, schema, { key: key.map((column) => column.name) });
    if (await hasUniqueKeys(engine, plan, 'right', table, groups.files)) return [0];
  }
  const values = [...(groups.segmented ? [sql`segment`] : []), ...key.map((column) => column.value)];
  const found = await engine.rows<{ keys: string }>(
    sql`select count(*) as keys from (select distinct ${join(values)} from ${groups.relation()}) ${eachGroup(groups)}`,
  );
  return groups.rows.map((rows, group) => rows - Number(found[group]!.keys));
}

/** How many keys both sets of rows have. It reads the key alone. */
export async function sharedKeys(engine: Engine, many: Groups, few: Groups, key: ProfiledColumn[]): Promise<number> {
  const keysOf = (rows: Groups, side: string): Sql =>
    sql`(select ${join(key.map(({ value }, index) => sql`${value} as ${name(`${side}${index}`)}`))} from ${rows.relation()})`;
  const matches = all(key.map((_, index) => same(name(`many${index}`), name(`few${index}`))));
  const [found] = await engine.rows<{ keys: string }>(sql`
    select count(*) as keys
    from (select distinct * from ${keysOf(many, 'many')} semi join ${keysOf(few, 'few')} on ${matches})`);
  return Number(found!.keys);
}
