import { join, literal, sql, type Sql } from '#engine';
import { formOf, isExact, type Plan } from '#model';
import { countEach } from './ask.js';
import type { Connection } from './connection.js';
import type { Dialect } from './dialect.js';
import { joinedOn, matching } from './joins.js';
import { mergeWithinTolerance } from './merge.js';
import { both, originalOf, POSITION, valueOf, valueOrder, type Both } from './rows.js';

/** Rows of the two sides, and the columns on which they join. No two rows of a side agree on all of those. */
export interface Pairing extends Both<Sql> {
  on: Sql[];
  /** What else is known of `on`: it holds no NULL, or no two rows agree on it. */
  known?: 'neverNull' | 'neverEqual';
  /** The nth rows of the two sides are known to agree on `on`, and their addresses lie `shift` apart. */
  inStep?: { shift: bigint };
}

export interface Pairings {
  /** Every row is in one of these, unless it has an exactly equal partner. */
  pairings: Pairing[];
  /** How many keys each side holds more than once. */
  repeatedKeys: Both<number>;
  /** In multiset mode: the distinct rows that both sides hold, in different numbers of copies. */
  multiplicityChanged?: number;
}

/** Decides which left row is compared with which right row. */
export async function pairRows(connection: Connection, plan: Plan, rows: Both<Sql>): Promise<Pairings> {
  if (plan.mode === 'keyed') return pairByKey(connection, plan, rows);
  const repeatedKeys = { left: 0, right: 0 };
  if (plan.mode === 'position') return { pairings: [{ ...rows, on: [POSITION] }], repeatedKeys };
  const unequal = await connection.store(
    'unequal',
    sql`select * from ${withoutEqualRows(plan, rows, connection.dialect)}`,
  );
  const counts = {
    multiplicityChanged: sql`count(*) filter (where on_both_sides and copy_number = 0)`,
    left: sql`count(*) filter (where side = 'left')`,
    total: sql`count(*)`,
  };
  const { multiplicityChanged, left, total } = await countEach(connection, counts, unequal);
  const mayBeClose = left > 0 && left < total && !plan.values.every((column) => isExact(column.tolerance));
  // Rows of different sides never agree on `side`, so that pairs none.
  const pairing: Pairing = mayBeClose
    ? { ...bySide(await mergeWithinTolerance(connection, plan, unequal)), on: [sql`pair`] }
    : { ...bySide(unequal), on: [sql`side`], known: 'neverEqual' };
  return { pairings: [pairing], repeatedKeys, multiplicityChanged };
}

export function pairByUniqueKey({ key }: Plan, rows: Both<Sql>, neverNull: boolean = false): Pairings {
  const pairing: Pairing = { ...rows, on: key.map(valueOf), ...(neverNull && { known: 'neverNull' }) };
  return { pairings: [pairing], repeatedKeys: { left: 0, right: 0 } };
}

async function pairByKey(connection: Connection, plan: Plan, rows: Both<Sql>): Promise<Pairings> {
  const key = plan.key.map(valueOf);
  const { repeated, repeatedKeys } = await findRepeatedKeys(connection, plan, rows);
  if (repeatedKeys.left + repeatedKeys.right === 0) return pairByUniqueKey(plan, rows);

  const { dialect } = connection;
  const sameKey = joinedOn(
    dialect,
    plan.key.map((column) => [sql`candidate.${valueOf(column)}`, sql`repeated.${valueOf(column)}`, column.form]),
  );
  const joined = (kind: 'semi' | 'anti'): Both<Sql> =>
    both((side) => {
      const found = matching(dialect, sql`${rows[side]} candidate`, kind, sql`${repeated} repeated`, sameKey);
      return sql`(select candidate.* from ${found})`;
    });
  const order = valueOrder([...plan.values, ...plan.key], dialect);
  const ranked = await connection.store(
    'ranked',
    sql`select *, row_number() over (partition by side, ${join(key)} order by ${order}) as place
        from ${withoutEqualRows(plan, joined('semi'), dialect)}`,
  );
  const pairings = [
    { ...joined('anti'), on: key },
    { ...bySide(ranked), on: [...key, sql`place`] },
  ];
  return { pairings, repeatedKeys };
}

/** A table of the keys that a side holds more than once, and how many each side has. */
export async function findRepeatedKeys(
  connection: Connection,
  plan: Plan,
  rows: Both<Sql>,
): Promise<{ repeated: Sql; repeatedKeys: Both<number> }> {
  const key = join(plan.key.map(valueOf));
  const repeats = both(
    (side) => sql`select ${literal(side)} as side, ${key} from ${rows[side]} group by ${key} having count(*) > 1`,
  );
  const repeated = await connection.store('repeated_keys', sql`${repeats.left} union all ${repeats.right}`);
  const counts = await connection.values(sql`select side, count(*) as keys from ${repeated} group by side`);
  return {
    repeated,
    repeatedKeys: both((side) => Number(counts.find((count) => count['side'] === side)?.['keys'] ?? 0)),
  };
}

/** The rows left over when exactly equal ones cancel copy for copy, each with its `side`. */
function withoutEqualRows(plan: Plan, rows: Both<Sql>, dialect: Dialect): Sql {
  const values = plan.columns.map(valueOf);
  const retyped = plan.columns.filter((column) => column.retyped);
  const originals = retyped.flatMap((column) =>
    (['left', 'right'] as const).map((side) => ({ label: originalOf(column, side), form: formOf(column[side].type) })),
  );
  const weighted = dialect.unite(
    { left: sql`select *, 1 as weight from ${rows.left}`, right: sql`select *, -1 as weight from ${rows.right}` },
    [...values, sql`weight`],
    both((side) => retyped.map((column) => originalOf(column, side))),
  );
  return sql`(
    select ${join([...values, ...originals.map(({ label }) => label)])},
      case when surplus > 0 then 'left' else 'right' end as side, on_both_sides,
      ${dialect.copies(sql`abs(surplus)`)} as copy_number
    from (
      select ${join([...values, ...originals.map(({ label, form }) => sql`${dialect.anyValue(label, form)} as ${label}`)])},
        sum(weight)::bigint as surplus, min(weight) <> max(weight) as on_both_sides
      from (${weighted})
      group by ${join(values)}
      having sum(weight) <> 0))`;
}

function bySide(rows: Sql): Both<Sql> {
  return both((side) => sql`(select * from ${rows} where side = ${literal(side)})`);
}
