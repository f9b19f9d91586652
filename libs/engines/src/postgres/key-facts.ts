import { join, literal, only, sql, type Sql } from '#engine';
import type { Plan, Side } from '#model';
import { all, comparedRows, indexesOf, valueOf, type Connection, type KeyFacts, type OpenTable } from '#query';
import type { PostgresPin } from '#sources';
import { nameOf } from './relation.js';
import { postgresText } from './statements.js';

/** From the table's constraints where they settle it, and otherwise from its keys. */
export async function keyFactsOf(connection: Connection, plan: Plan, side: Side, table: OpenTable): Promise<KeyFacts> {
  const names = plan.key.map((column) => literal(column[side].name));
  if (
    (await connection.tuples(provingIndexes(table.pin as PostgresPin, sql`array[${join(names)}]::name[]`))).length > 0
  )
    return { isUnique: true, neverNull: true };
  const relation = table.relation({ columns: indexesOf(plan.key, side) });
  const keys = plan.key.map(valueOf);
  const [isUnique, neverNull] = only(
    await connection.tuples(sql`
      select bool_and(copies = 1), bool_and(${all(keys.map((key) => sql`${key} is not null`))})
      from (
        select ${join(keys)}, count(*) as copies
        from ${comparedRows(connection.dialect, { ...plan, columns: plan.key }, side, relation)} group by ${join(keys)})`),
  );
  return { isUnique: isUnique !== false, neverNull: neverNull !== false };
}

/** The unique indexes on all rows and on none but these columns, if these are all NOT NULL. None covers an heir's rows. */
function provingIndexes(pin: PostgresPin, columns: Sql): Sql {
  return sql`
    select 1 from pg_index join pg_class c on c.oid = indrelid
    where indrelid = ${literal(postgresText(nameOf(pin)))}::regclass and (relkind = 'p' or not relhassubclass)
      and indisunique and indisvalid and indpred is null and indexprs is null
      and not exists (select from pg_constraint where conrelid = indrelid and contype = 'n' and not convalidated)
      and not exists (
        select from pg_attribute where attrelid = indrelid and case when attname = any(${columns}) then not attnotnull
          else attnum = any((indkey::int2[])[0:indnkeyatts - 1]) end)`;
}
