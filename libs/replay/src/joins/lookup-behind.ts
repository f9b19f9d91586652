import { join, literal, name, only, sql, type Sql } from '#engine';
import type { Bench } from './bench.js';
import type { Tally } from './news.js';
import type { Lookup } from './read-joins.js';

/** How many of the lookup's usual steps a key may be past its last, for each key that is missing. */
const STEPS = 3;

/**
 * Whether keys that a lookup never had are ones that it should have gained, as when today's rates were not loaded.
 * They are if each part is a value that the lookup has, or a time or number just past its last.
 */
export async function isLookupBehind(bench: Bench, seen: Lookup, unknown: Tally): Promise<boolean> {
  if (!seen.isEquality) return false;
  const { key, from } = seen.lookup;
  const parts = key.map(({ value }, index) => sql`${value}::varchar as ${name(`part ${index}`)}`);
  const known = await bench.run(seen.scoped(sql`select distinct ${join(parts)} from ${from}`), []);
  if (!known) return false;
  const tests = key.map((_, index) => {
    const [theirs, ours] = [name(`part ${index}`), sql`key[${literal(index + 1)}]`];
    const place = placeOf(theirs);
    const step = sql`(max(${place}) - min(${place})) / greatest(count(distinct ${place}) - 1, 1)`;
    const last = sql`(select max(${place}) from ${known.table})`;
    const reach = sql`(select ${literal(STEPS * unknown.keyCount)} * ${step} from ${known.table})`;
    return sql`(${ours} in (select ${theirs} from ${known.table})
      or ${placeOf(ours)} > ${last} and ${placeOf(ours)} <= ${last} + ${reach})`;
  });
  const { expected } = only(
    await bench.engine.rows<{ expected: number }>(sql`
      select coalesce(sum(amount), 0)::double as expected from ${unknown.byKey} where ${join(tests, sql` and `)}`),
  );
  return expected > unknown.rows / 2;
}

/** A number's or a time's place on a line. NULL for any other text. */
const placeOf = (text: Sql): Sql => sql`coalesce(try_cast(${text} as double), epoch(try_cast(${text} as timestamp)))`;
