import { join, name, sql, type Engine, type Sql } from '#engine';
import type { Plan, SchemaDiff, Side } from '#model';
import { columnAt, type Table } from '#sources';
import { asText } from '#engines';
import { canonical } from '#query';
import { all, same } from '#query';
import { both, type Both } from '#query';

const MAX_CANDIDATES = 100;

/**
 * The removed and added columns that hold the same values: in the rows with the same key or position, or else as
 * multisets. It compares sums of hashes in one query for each side, so the answer is only likely and decides nothing.
 */
export async function likelyRenames(
  engine: Engine,
  plan: Plan,
  tables: Both<Table>,
  oneSided: Both<string[]>,
): Promise<Pick<SchemaDiff, 'renamed'>> {
  const candidates = both((side) => oneSided[side].slice(0, MAX_CANDIDATES));
  if (candidates.left.length === 0 || candidates.right.length === 0) return {};
  const left = await fingerprints(engine, plan, tables, 'left', candidates.left);
  const right = await fingerprints(engine, plan, tables, 'right', candidates.right);
  const isAlone = (print: string | null, prints: (string | null)[]): boolean =>
    print !== null && prints.filter((other) => other === print).length === 1;
  const renamed = left.flatMap((print, index) =>
    isAlone(print, left) && isAlone(print, right)
      ? [{ from: candidates.left[index]!, to: candidates.right[right.indexOf(print)]! }]
      : [],
  );
  return renamed.length > 0 ? { renamed } : {};
}

/** Null for a column with no value in the paired rows. */
async function fingerprints(
  engine: Engine,
  plan: Plan,
  tables: Both<Table>,
  side: Side,
  names: string[],
): Promise<(string | null)[]> {
  const position = plan.mode === 'position';
  const identity = position ? [sql`"position"`] : plan.key.map(({ id }) => name(`key${id}`));
  const rows = both((of) => {
    const keys = plan.key.map(
      (column, at) => sql`${canonical(columnAt(column[of].index), column[of].type, column.form)} as ${identity[at]!}`,
    );
    return sql`(select ${join([sql`*`, ...keys])} from ${tables[of].relation({ position })})`;
  });
  const paired: Sql =
    identity.length === 0
      ? rows[side]
      : sql`${rows[side]} own semi join ${rows[side === 'left' ? 'right' : 'left']} other
          on ${all(identity.map((part) => same(sql`own.${part}`, sql`other.${part}`)))}`;
  const { columns } = tables[side];
  const sums = names.map((wanted) => {
    const index = columns.findIndex((column) => column.name === wanted);
    const text = asText(columnAt(index), columns[index]!.type);
    const salt = identity.length > 0 ? sql`hash(${join(identity)})::varchar` : sql`''`;
    return sql`count(*) || ' ' || sum(hash(${salt} || ':' || ${text})) filter (${columnAt(index)} is not null)`;
  });
  return (await engine.read(sql`select ${join(sums)} from ${paired}`)).getRowsJson()[0] as (string | null)[];
}
