import fc from 'fast-check';
import { literal, name, sql } from '#engine';
import { postgresText } from '../postgres/statements.js';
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

test("a user's name or text is never respelled, for Trino or for PostgreSQL", () => {
  const word = fc.constantFrom(
    ...`f0 f1 key value double count_if left( unnest case end :: ' " [ ] ( ) , \n`.split(' '),
  );
  const texts = fc.array(word, { minLength: 1, maxLength: 4 }).map((words) => words.join(''));
  const property = fc.property(texts, (text) => {
    const query = sql`select array[${literal(text)}], (${name(text)} = ${literal(text)}) from ${name(text)}`;
    expect([respelled(query).compile().text, postgresText(query)]).toEqual(Array(2).fill(query.compile().text));
  });
  fc.assert(property, { seed: 22, numRuns: 500 });
});

test('a text of many megabytes is left for the server to refuse', () => {
  expect(respelled(literal('1 2,'.repeat(5_000_000))).compile().text.length).toBe(20_000_002);
});
