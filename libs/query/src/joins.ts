import { sql, type Sql } from '#engine';
import type { Form } from '#model';
import type { Dialect } from './dialect.js';
import { all, same } from './expressions.js';

/** `same` for each pair of values of one type, as the condition of a join. */
export function joinedOn({ plainJoins }: Dialect, pairs: [Sql, Sql, Form?][]): Sql {
  return all(
    pairs.map(([left, right, form]) => (plainJoins ? plainJoins.equate(left, right, form) : same(left, right))),
  );
}

/** Follows `from`, and takes no `where`: the `rows` that match one of the `others` (`semi`), or none (`anti`). */
export function matching({ plainJoins }: Dialect, rows: Sql, kind: 'semi' | 'anti', others: Sql, on: Sql): Sql {
  if (!plainJoins) return sql`${rows} ${kind === 'semi' ? sql`semi` : sql`anti`} join ${others} on ${on}`;
  return sql`${rows} where ${kind === 'semi' ? sql`exists` : sql`not exists`} (select 1 from ${others} where ${on})`;
}
