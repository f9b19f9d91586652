import fc from 'fast-check';
import { compareTables } from '#diff';
import type { DiffOptions, Explanation } from '#model';
import type { Table } from '#sources';
import { queryTables } from '../support/query-tables.js';

const { engine, tableOf } = queryTables();

const orders = (rows = 100): string => `(
  select i::int as id, ['DE', 'FR', 'JP', 'US'][i % 4 + 1] as country, date '2026-12-01' + (i // 20)::int as day,
    (i * 1.37 + 1.01)::decimal(12, 2) as price, (i + 1) / 7 as ratio, (i * 37 + 211)::int as cents,
    timestamp '2026-12-01' + to_minutes(i) as seen, ' Name ' || i as buyer, 'Shop ' || i as seller,
    case when i % 10 > 0 then [i] end as tags, i % 3 = 0 as gift, 'EUR' as currency
  from range(${rows}) t(i))`;
const ORDERS = `from ${orders()}`;
const edited = (changes: string, rows = 100): string => `select * replace (${changes}) from ${orders(rows)}`;
const KEYED = { key: ['id'] };

const opened = new Map<string, Table>();

async function open(query: string): Promise<Table> {
  if (!opened.has(query)) opened.set(query, await tableOf(query));
  return opened.get(query)!;
}

async function explain(left: string, right: string, options: DiffOptions = KEYED): Promise<Explanation[]> {
  return (await compareTables(engine(), 't', await open(left), await open(right), options)).explanations;
}

async function messages(left: string, right: string, options?: DiffOptions): Promise<string[]> {
  return (await explain(left, right, options)).map(({ message }) => message);
}

test.each([
  ['price * 100 as price', 'scaled', 100, 'price was multiplied by 100 in all 100 rows'],
  ['(price / 100)::decimal(12, 2) as price', 'scaled', 100, 'price was divided by 100 in all 100 rows'],
  ['cents // 100 as cents', 'scaled', 100, 'cents was divided by 100 in all 100 rows'],
  ['-ratio as ratio', 'scaled', 100, 'ratio was negated in all 100 rows'],
  ['if(id < 5, 1, cents * 3) as cents', 'scaled', 95, 'cents was multiplied by 3 in 95 of 100 changed rows'],
  ['price - 0.5 as price', 'shifted', 100, 'price was shifted by -0.5 in all 100 rows'],
  ['ratio + 0.1 as ratio', 'shifted', 100, 'ratio was shifted by +0.1 in all 100 rows'],
  ['seen + interval 1 hour as seen', 'shifted', 100, 'seen was shifted by +1 hour in all 100 rows'],
  ['day - 2 as day', 'shifted', 100, 'day was shifted by -2 days in all 100 rows'],
  ['if(id < 7, null, buyer) as buyer', 'nulled', 7, 'buyer became NULL in 7 rows, all with day = 2026-12-01'],
  ['coalesce(tags, []) as tags', 'filled', 10, 'tags went from NULL to a value in 10 rows'],
  ['round(ratio, 2) as ratio', 'rounded', 86, 'ratio was rounded to 2 decimal places in 86 rows'],
  ['round(price) as price', 'rounded', 99, 'price was rounded to 0 decimal places in 99 rows'],
  ['lower(country) as country', 'caseChanged', 100, 'country was changed to lower case in all 100 rows'],
  ['trim(buyer) as buyer', 'trimmed', 100, 'buyer was trimmed in all 100 rows'],
  [`replace(country, 'DE', 'DEU') as country`, 'remapped', 25, `country was remapped ('DE' became 'DEU') in 25 rows`],
  ['seller as buyer, buyer as seller', 'swapped', 100, 'buyer and seller were swapped in all 100 rows'],
])('%s', async (change, pattern, rows, message) => {
  expect(await explain(ORDERS, edited(change))).toMatchObject([{ pattern, rows, message }]);
});

test.each([KEYED, {}])('a change in one segment is found beside added and removed rows, with %j', async (options) => {
  const right = `${edited(`if(country = 'JP', cents * 100, cents) as cents`, 120)} where id <> 1`;
  expect(await explain(ORDERS, right, options)).toEqual([
    {
      column: 'cents',
      pattern: 'scaled',
      rows: 25,
      where: { column: 'country', value: 'JP' },
      message: `cents was multiplied by 100 in all 25 rows where country = 'JP'`,
    },
    {
      column: null,
      pattern: 'segment',
      rows: 20,
      where: { column: 'day', value: '2026-12-06' },
      message: `all 20 ${'key' in options ? '' : 'other '}added rows have day = 2026-12-06`,
    },
  ]);
});

test('many edits at once get the segments that each gets alone', async () => {
  // `early` has one value in more rows than a glance takes, and `blank` has none.
  const wide = (edits: string[]) => `
    select i as id, i % 4 as quarter, i >= 700 as early, if(i % 5 > 0, i, null) as blank, 'EUR' as currency,
      ${Array.from({ length: 8 }, (_, at) => `i * 7 + ${at} + (${edits[at] ?? false})::int * ${at + 1} as n${at}`).join()}
    from range(800) t(i)`;
  const where = fc.constantFrom('true', 'i % 4 = 1', 'i % 5 = 0', 'i >= 700', 'i % 3 = 0', 'i % 4 = 2 or i = 799');
  const property = fc.asyncProperty(fc.array(where, { minLength: 5, maxLength: 6 }), async (edits) => {
    const alone = [];
    for (const [at, edit] of edits.entries())
      alone.push(...(await messages(wide([]), wide([...Array(at).fill('false'), edit]))));
    expect(alone).toHaveLength(edits.length);
    expect(alone.join()).toMatch(/ where /);
    expect(await messages(wide([]), wide(edits))).toEqual(alone);
  });
  await fc.assert(property, { seed: 8, numRuns: 3, endOnFailure: true });
});

test('removed rows get their segment, unless they are a handful of it', async () => {
  expect(await messages(ORDERS, `${ORDERS} where day <> '2026-12-01'`)).toEqual([
    'all 20 removed rows have day = 2026-12-01',
  ]);
  expect(await messages(ORDERS, `${ORDERS} where id not in (0, 4, 8)`)).toEqual([]);
});

test.each([KEYED, {}])('copies of rows, with %j', async (options) => {
  expect(await messages(ORDERS, `from ${orders(102)} union all ${ORDERS} where country = 'FR'`, options)).toEqual([
    `25 of 27 added rows are copies of existing rows, all with country = 'FR'`,
  ]);
});

test('a row pushed off the end is no copy', async () => {
  const [left, right] = [`select unnest(['a', 'b']) as v`, `select unnest(['x', 'a', 'b']) as v`];
  expect(await messages(left, right, { mode: 'position' })).toEqual([]);
});

test('a constant that became another is not scaled', async () => {
  const table = (fee: number): string => `select i as id, ${fee} as fee from range(9) t(i)`;
  expect(await messages(table(5), table(500))).toEqual(['fee was remapped (5 became 500) in all 9 rows']);
});

test('a masked column shows no value, factor, mapping or segment', async () => {
  const right = edited(`if(country = 'JP', cents * 100, cents) as cents, 'USD' as currency`);
  expect(await messages(ORDERS, right, { ...KEYED, mask: ['cents', 'currency'] })).toEqual([
    'cents was scaled by a constant in 25 rows',
    'currency was remapped in all 100 rows',
  ]);
  expect(await messages(ORDERS, `${ORDERS} where country <> 'JP'`, { ...KEYED, mask: ['country'] })).toEqual([]);
});

test('two changed rows get no explanation', async () => {
  expect(await messages(ORDERS, edited('if(id < 2, cents * 100, cents) as cents'))).toEqual([]);
});

test.each([1, 2, 4, 6])('random edits get no explanation, with seed %i', async (seed) => {
  const random = (salt: number): string => `(md5_number(id || ' ${seed} ${salt}') % 1000)::int`;
  const changes = Object.entries({
    price: `(price + ${random(10)} / 100)::decimal(12, 2)`,
    ratio: `ratio * ${random(11)} / 500`,
    cents: `cents + ${random(12)} % 7 - 3`,
    seen: `seen + to_seconds(${random(13)})`,
    country: `['DE', 'FR', 'JP', 'US'][${random(14)} % 4 + 1]`,
    seller: `'Shop ' || ${random(15)}`,
    gift: 'not gift',
  }).map(([name, value], salt) => `if(${random(salt)} < ${seed * 80}, ${value}, ${name}) as ${name}`);
  expect(await messages(ORDERS, edited(changes.join(', ')))).toEqual([]);
});

test('NaN, infinities and overflows are exceptions to a pattern', async () => {
  const table = (real: string, whole: string, moment: string, odd: [string, string, string]): string => `
    select i as id, if(i < 3, ${odd[0]}[i + 1]::double, ${real}) as real, if(i = 0, ${odd[1]}, ${whole})::hugeint as whole,
      if(i = 0, ${odd[2]}::timestamp, timestamp '2026-01-01' + to_hours(${moment})) as moment
    from range(50) t(i)`;
  const most = '170141183460469231731687303715884105727';
  const left = table('i', 'i', 'i', [`['nan', '1e308', '0']`, most, `'infinity'`]);
  const right = table('i * 100', 'i * 100', 'i + 1', [`['inf', 'inf', '-1e308']`, `-${most}`, `'-infinity'`]);
  expect(await messages(left, right)).toEqual([
    'real was multiplied by 100 in 47 of 50 changed rows',
    'whole was multiplied by 100 in 49 of 50 changed rows',
    'moment was shifted by +1 hour in 49 of 50 changed rows',
  ]);
});

test.each([KEYED, {}])('values of any type can become NULL, with %j', async (options) => {
  const values = ['i::variant', `'POINT(1 2)'::geometry`, 'map {i: {a: [i]}}', 'to_days(i)', 'i::varchar::blob'];
  for (const value of values) {
    const table = (kept: number): string => `select i as id, if(i < ${kept}, ${value}, null) as v from range(9) t(i)`;
    expect(await messages(table(9), table(4), options)).toEqual(['v became NULL in 5 rows']);
  }
});

test('a dropped partition is a segment, though the other partitions are not read', async () => {
  const day = await open(`${ORDERS} where day = '2026-12-01'`);
  const file = { ...day.files[0]!, identity: 'dropped', partition: new Map([['day', '2026-12-01']]) };
  const shared = { ...file, identity: 'kept', location: 'absent.parquet', partition: new Map([['day', '2026-12-02']]) };
  const table = (files: Table['files']): Table => ({
    ...day,
    files,
    rows: 20 * files.length,
    integerRange: async ({ identity }) => (identity === 'kept' ? { min: 20n, max: 39n } : { min: 0n, max: 19n }),
    relation: (part) => day.relation({ ...part, files: part?.files ?? files }),
  });
  const { explanations } = await compareTables(engine(), 't', table([file, shared]), table([shared]), KEYED);
  expect(explanations.map(({ message }) => message)).toEqual(['all 20 removed rows have day = 2026-12-01']);
});
