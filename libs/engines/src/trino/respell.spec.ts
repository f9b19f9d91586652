import { literal, name, sql } from '#engine';
import { respelled } from './respell.js';

test.each([
  [sql`1 + l.${name('a')}['f1']::double`, '1 + cast(l."a"[2] as double)'],
  [sql`not (a or b)::int::decimal(38, 0) > 0`, 'not cast(cast((a or b) as int) as decimal(38, 0)) > 0'],
  [sql`-sum(case when a then b::bigint end::double)`, '-sum(cast(case when a then cast(b as bigint) end as double))'],
  [sql`left(f(a, b), 10) left join (item['value'])`, 'substr(f(a, b), 1, 10) left join (item[2])'],
  [sql`${name('a"::b')} = ${literal(`'::x ['f0'] left(`)}`, `"a""::b" = '''::x [''f0''] left('`],
  [sql`(select unnest(a) as b from t)`, '(select b from t cross join unnest((a)) items(b))'],
  [sql`9223372036854775808 + 0.0000012345678901234567`, `(decimal '9223372036854775808') + 0.0000012345678901234567`],
  [sql`on (a is not distinct from b)`, 'on (coalesce(a is not distinct from b, false))'],
])('respells %#', (query, text) => {
  expect(respelled(query).compile().text).toBe(text);
});
