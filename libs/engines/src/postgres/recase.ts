import { literal, sql, type Engine, type Sql } from '#engine';
import type { Dialect } from '#query';

type Case = 'upper' | 'lower';
type Letters = Record<Case | 'own', string>[];

let letters: Letters | undefined;

/** Past this, no character has a case. */
const LAST_CASED = 0x1e950;

/** `upper` and `lower` by DuckDB's tables. PostgreSQL's own go by a locale, and in "C" know ASCII alone. */
export async function recaser(local: Engine): Promise<Dialect['recase']> {
  // `translate` searches its list from the start for each character, so all of ASCII is listed, and first.
  const known = (letters ??= await local.rows<Letters[number]>(sql`
    select own, upper(own) as upper, lower(own) as lower
    from (select chr(code::integer) as own from (from range(32, 55296) union all from range(57344, ${literal(LAST_CASED)})) codes(code))
    where own < chr(127) or upper(own) <> lower(own) order by own`));
  const listOf = (spelling: Case | 'own'): Sql => literal(known.map((letter) => letter[spelling]).join(''));
  return (to, text) => sql`(case when octet_length(${text}) = length(${text})
    then ${to === 'upper' ? sql`upper` : sql`lower`}(${text}) else translate(${text}, ${listOf('own')}, ${listOf(to)}) end)`;
}
