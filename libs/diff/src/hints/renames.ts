import { join, only, sql, type Sql } from '#engine';
import type { Cell, Plan, Side } from '#model';
import { aggregateEach, both, canonical, indexesOf, joinedOn, matching } from '#query';
import { isReadable, POSITION, unlessNull, valueOf } from '#query';
import type { Both, Connection, OpenTable } from '#query';
import { columnAt, type Column } from '#sources';
import type { Rename } from '../declared-renames.js';

const MAX_CANDIDATES = 100;

/**
 * The removed and added columns that hold the same values: in the rows with the same key or position, or else as
 * multisets. It compares sums of hashes in one query for each side, so the answer is only likely and decides nothing.
 */
export async function likelyRenames(
  connection: Connection,
  plan: Plan,
  tables: Both<OpenTable>,
  oneSided: Both<string[]>,
): Promise<Rename[]> {
  if (oneSided.left.length === 0 || oneSided.right.length === 0) return [];
  const left = await fingerprints(connection, plan, tables, 'left', oneSided.left.slice(0, MAX_CANDIDATES));
  const right = await fingerprints(connection, plan, tables, 'right', oneSided.right.slice(0, MAX_CANDIDATES));
  return [...left].flatMap(([print, from]) => {
    const to = right.get(print);
    return print !== null && from.length === 1 && to?.length === 1 ? [{ from: only(from), to: only(to) }] : [];
  });
}

/** The columns by their fingerprints. That of a column with no value in the paired rows is null. */
async function fingerprints(
  connection: Connection,
  plan: Plan,
  tables: Both<OpenTable>,
  side: Side,
  names: string[],
): Promise<Map<Cell, string[]>> {
  const { dialect } = connection;
  const table = tables[side];
  const wanted = [...table.columns.entries()].filter(([at, { name }]) => names.includes(name) && isReadable(table, at));
  const position = plan.mode === 'position';
  const identity = position ? [POSITION] : plan.key.map(valueOf);
  const rows = both((of) => {
    const own = of === side ? wanted.map(([index]) => index) : [];
    const relation = tables[of].relation({ position, columns: [...indexesOf(plan.key, of), ...own] });
    const keys = plan.key.map(
      (one) => sql`${canonical(columnAt(one[of].index), one[of].type, one.form, dialect)} as ${valueOf(one)}`,
    );
    return sql`(select ${join([sql`*`, ...keys])} from ${relation})`;
  });
  const paired: Sql =
    identity.length === 0
      ? rows[side]
      : matching(
          dialect,
          sql`${rows[side]} own`,
          'semi',
          sql`${rows[side === 'left' ? 'right' : 'left']} other`,
          joinedOn(
            dialect,
            identity.map((part, index) => [sql`own.${part}`, sql`other.${part}`, plan.key[index]?.form]),
          ),
        );
  const salt =
    identity.length > 0
      ? dialect.toText(dialect.hash(identity), { kind: 'integer', bits: 64, signed: false })
      : sql`''`;
  const printOf = ([index, { type }]: [number, Column]): Sql => {
    const hash = dialect.hash([sql`(${salt} || ':' || ${dialect.toText(columnAt(index), type)})`]);
    return sql`count(*)::${dialect.scalarType({ kind: 'text' })} || ' ' || ${dialect.aggregates.exactSum(sql`(${unlessNull(columnAt(index), hash)})`, 0)}`;
  };
  const found = new Map<Cell, string[]>();
  for (const [[, { name }], print] of await aggregateEach(connection, wanted, printOf, paired))
    found.set(print, [...(found.get(print) ?? []), name]);
  return found;
}
