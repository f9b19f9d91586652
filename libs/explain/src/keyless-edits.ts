import { join, literal, sql, type Sql } from '#engine';
import type { PlannedColumn, Side } from '#model';
import { both, boundOf, changedIn, countEach, joinedOn, matching, same, sideValueOf, valueOf, type Both } from '#query';
import { isNearlyAll, MIN_ROWS, type Edits, type Evidence } from './claim.js';
import type { Unpaired } from './row-claims.js';

/**
 * With no key, an edit is a removed and an added row. This pairs those that agree on all columns but one, where
 * there is only one way to do so. Rows that could pair in several ways count as changed, and fit no pattern.
 */
export async function keylessEdits(
  evidence: Evidence,
  unpaired: Both<Unpaired>,
): Promise<{ edits: Edits; rest: Both<Unpaired> } | undefined> {
  const { connection, plan } = evidence;
  if (plan.columns.length < 2 || Math.min(unpaired.left.rows, unpaired.right.rows) < MIN_ROWS) return undefined;
  const edited = await likeliestColumn(evidence, unpaired);
  if (!edited) return undefined;

  const { dialect } = connection;
  const others = plan.columns.filter((column) => column !== edited);
  const groupsOf = (side: Side): Sql => {
    const value = sideValueOf(edited, side);
    const [least, most] = [boundOf(dialect, 'min', value, edited.form), boundOf(dialect, 'max', value, edited.form)];
    return sql`(
      select ${join(others.map((column) => sql`${sideValueOf(column, side)} as ${valueOf(column)}`))},
        count(*) as copies, ${least} as edited,
        count(${value}) in (0, count(*)) and ${same(least, most)} as is_one
      from ${unpaired[side].relation} group by ${join(others.map((column) => sideValueOf(column, side)))})`;
  };
  const groups = await connection.store(
    'keyless_pairs',
    sql`select ${join(others.map((column) => sql`l.${valueOf(column)}`))}, l.edited as before, r.edited as after,
          least(l.copies, r.copies) as copies, l.is_one and r.is_one and l.copies = r.copies as is_certain
        from ${groupsOf('left')} l join ${groupsOf('right')} r
        on ${joinedOn(
          dialect,
          others.map((column) => [sql`l.${valueOf(column)}`, sql`r.${valueOf(column)}`, column.form]),
        )}`,
  );
  const sums = { changed: sql`sum(copies)`, paired: sql`sum(copies) filter (where is_certain)` };
  const { changed, paired } = await countEach(connection, sums, groups);
  // Where most rows on both sides find no partner, the few that do are chance.
  if (!isNearlyAll(paired, changed) || paired * 2 < Math.min(unpaired.left.rows, unpaired.right.rows)) return undefined;

  const certain = sql`(select * from ${groups} where is_certain)`;
  const values = others.flatMap((column) =>
    (['left', 'right'] as const).map((side) => sql`${valueOf(column)} as ${sideValueOf(column, side)}`),
  );
  const relation = sql`(
    select ${join(values)}, before as ${sideValueOf(edited, 'left')}, after as ${sideValueOf(edited, 'right')},
      true as ${changedIn(edited)}, ${dialect.copies(sql`copies`)} as copy_number
    from ${certain})`;
  const rest = both((side) => {
    const isPaired = joinedOn(
      dialect,
      others.map((column) => [sideValueOf(column, side), valueOf(column), column.form]),
    );
    return {
      relation: sql`(select * from ${matching(dialect, unpaired[side].relation, 'anti', certain, isPaired)})`,
      rows: unpaired[side].rows - paired,
    };
  });
  const only: Edits['only'] = (some, condition) => sql`(select ${join(some)} from ${relation} where ${condition})`;
  return { edits: { relation, only, columns: [{ column: edited, changed }] }, rest };
}

const SAMPLE_ROWS = 100;

/** The column without which most of a sample of removed rows equal an added one. Hashes only choose it. */
async function likeliestColumn(
  { connection, plan }: Evidence,
  unpaired: Both<Unpaired>,
): Promise<PlannedColumn | undefined> {
  const { dialect } = connection;
  const rests = (side: Side, limit: Sql): Sql => {
    const hashes = plan.columns.map((column) =>
      dialect.hash([dialect.hash([literal(column.id + 1), sideValueOf(column, side)])]),
    );
    return sql`(
      select place, total - part as rest from (
        select ${dialect.eachHash(sql`parts`)}
        from (select parts from (select ${dialect.list(hashes)} as parts from ${unpaired[side].relation}) ${limit})))`;
  };
  const some = rests('left', sql`order by ${dialect.hash([sql`parts`])} limit ${literal(SAMPLE_ROWS)}`);
  const isSame = sql`l.place = r.place and l.rest = r.rest`;
  const [best] = await connection.values(sql`
    select place from ${matching(dialect, sql`${some} l`, 'semi', sql`${rests('right', sql``)} r`, isSame)}
    group by place order by count(*) desc, count(distinct rest) desc, place limit 1`);
  return best && plan.columns[Number(best['place'])];
}
