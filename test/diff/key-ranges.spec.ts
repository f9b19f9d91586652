import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { compareOnChosenEngine, diffTables, openReferences } from '#diff';
import { Engine } from '#engine';
import type { DiffOptions, TableDiff } from '#model';
import { byteRelay } from '../support/byte-relay.js';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { describeIf } from '../support/needs.js';
import { propertyRuns } from '../support/property-runs.js';

/** A copy takes no shortcut. */
const usesRanges = ({ work }: TableDiff) => work?.shortcuts.includes('hashes') ?? false;

/** All but how the rows were read. */
const answerOf = ({ left, right, ...diff }: TableDiff) => ({
  ...diff,
  work: undefined,
  sides: [left, right].map((side) => [side?.rows, side?.columns]),
});

describeIf(postgresUrl, 'PostgreSQL', 'checksums of key ranges across two databases', () => {
  let here: string;
  let there: string;
  beforeAll(async () => {
    here = await newPostgresDatabase();
    there = await newPostgresDatabase(`template template0 encoding 'LATIN1' locale 'C'`);
    const settings = [
      `timezone = 'Asia/Kathmandu'`,
      `extra_float_digits = -5`,
      `datestyle = 'German'`,
      `min_parallel_table_scan_size = 0`,
      `parallel_setup_cost = 0`,
    ];
    await onServer(settings.map((one) => `alter database ${new URL(there).pathname.slice(1)} set ${one}`).join(';'));
    for (const url of [here, there])
      await onServer(`create type mood as enum ('glad', 'sad'); create domain small as int2`, url);
  });

  /** Makes a table `T` on each side, and requires of ranges the answer that a copy gives. */
  async function bothWays(left: string, right: string, options: DiffOptions) {
    const table = `t${randomUUID().slice(0, 8)}`;
    await onServer(left.replaceAll(/\bT\b/g, table), here);
    await onServer(`set client_encoding = 'UTF8'; set timezone = 'UTC'; ${right.replaceAll(/\bT\b/g, table)}`, there);
    return Engine.with({}, async (engine) => {
      const [before, after] = await openReferences(engine, [`${here}#${table}`, `${there}#${table}`]);
      const diff = (more: DiffOptions) =>
        compareOnChosenEngine(engine, 't', before!.table, after!.table, { ...options, ...more }, { shortcuts: 'all' });
      const [found, copied] = [await diff({}), await diff({ engine: 'duckdb' })];
      expect(usesRanges(copied)).toBe(false);
      expect(answerOf(found)).toEqual(answerOf(copied));
      return found;
    });
  }
  const create = (query: string) => `create table T as ${query}`;
  const KEY = { key: ['id'] };

  const KEYS = [['k::int8 << 32 | k'], [`'é' || k`], ['md5(k::text)::uuid'], ['k % 7', `date '2026-01-01' + k / 7`]];
  const VALUES = [
    'v::small',
    '(v * 0.25)::numeric(9, 2)',
    'v * 0.125',
    '1 + v * 2e-16::float8',
    `(array['NaN', '-0', '0', 'Infinity']::float4[])[v + 1]`,
    `repeat('ü', v)`,
    `(array['a', 'a ', 'A', '']::bpchar[])[v + 1]`,
    `timestamptz '2026-03-29 00:00Z' + v * interval '1 microsecond'`,
    `(array['1 day', '24 hours', '1 month', '30 days']::interval[])[v + 1]`,
    `(enum_range(null::mood))[v]`,
    `json_build_object('v', v)`,
    'array[1 + v * 1e-9::float8]',
    'int4send(v)',
    'v > 1',
  ];
  const row = fc.tuple(fc.option(fc.nat(40), { freq: 12 }), fc.option(fc.nat(3)), fc.option(fc.nat(3)));
  const rows = (maxLength: number) => fc.array(row, { maxLength, size: 'max' });

  test('any keys, values, repeats and NULLs give what a copy gives', async () => {
    const pair = fc.record({
      keys: fc.constantFrom(...KEYS),
      values: fc.shuffledSubarray(VALUES, { minLength: 4, maxLength: 6 }),
      shared: rows(30),
      left: rows(12),
      right: rows(12),
    });
    const property = fc.asyncProperty(pair, async ({ keys, values, shared, left, right }) => {
      const columns = [
        ...keys.map((key, at) => `${key} as k${at}`),
        ...values.map((value, at) => `${value.replaceAll(/(?<!')\bv\b/g, at % 2 ? 'a' : 'b')} as v${at}`),
      ];
      const tableOf = (own: typeof left, selected: string[]) =>
        create(`select ${selected.join()} from (
          select (r->>0)::int, (r->>1)::int, (r->>2)::int from json_array_elements('${JSON.stringify([...shared, ...own])}') r
          union all select i, i % 4, i % 3 from generate_series(35, 900) i) r(k, a, b)`);
      const key = keys.map((_, at) => `k${at}`);
      const diff = await bothWays(tableOf(left, columns), tableOf(right, columns.toReversed()), { key });
      expect(usesRanges(diff)).toBe(true);
      // Hashes that disagreed on equal rows would give the right answer too, from all 1,700 rows.
      expect(diff.work?.decoded.rows).toBeLessThan(400);
    });
    await fc.assert(property, { seed: 22, numRuns: propertyRuns(18), endOnFailure: true });
  }, 180_000);

  test.each([
    ['values swapped between rows', `(1, 'a', 'x'), (2, 'b', 'x')`, `(1, 'b', 'x'), (2, 'a', 'x')`, { changed: 2 }],
    ['values swapped between columns', `(1, 'a', 'b')`, `(1, 'b', 'a')`, { changed: 1 }],
    ['a letter that moved to the next column', `(1, 'ab', '')`, `(1, 'a', 'b')`, { changed: 1 }],
    ['two equal rows', `(1, 'a', 'a'), (1, 'a', 'a')`, `(1, 'b', 'b'), (1, 'b', 'b')`, { changed: 2 }],
    ['the same bytes in another encoding', `(1, 'é', '')`, `(1, 'Ã©', '')`, { changed: 1 }],
    ['a key that repeats alike', `(1, 'a', ''), (1, 'b', '')`, `(1, 'b', ''), (1, 'a', '')`, { unchanged: 2 }],
  ])('it sees %s', async (_, left, right, counts) => {
    const tableOf = (values: string) => create(`select * from (values ${values}) r(id, a, b)`);
    const diff = await bothWays(tableOf(left), tableOf(right), KEY);
    expect([usesRanges(diff), diff.rows]).toMatchObject([true, counts]);
  });

  test('a unique index that lets NULL repeat hides no repeat', async () => {
    const table = `create table T (id int unique, n int); insert into T values (null, 1), (null, 2), (1, 1)`;
    expect((await bothWays(table, table, KEY)).warnings).toMatchObject([{ code: 'duplicate_keys' }]);
  });

  test('explanations count the rows that stayed in the databases', async () => {
    const tableOf = (price: string, status: string) =>
      create(`select i as id, 'shop ' || i % 50 as shop, ${price} as price, ${status} as status
        from generate_series(1, 2000) i`);
    const diff = await bothWays(
      tableOf('i * 1.5', `case when i % 9 = 0 then 'open' else 'paid' end`),
      tableOf(
        'i * 1.5 * case when i % 50 = 7 then 100 else 1 end',
        `case when i % 9 = 0 and i > 90 then 'open' else 'paid' end`,
      ),
      KEY,
    );
    expect(usesRanges(diff)).toBe(true);
    // Ten of the 222 open orders were paid, which is no remapping.
    expect(diff.explanations).toMatchObject([{ column: 'price', rows: 40, where: { value: 'shop 7' } }]);
  });

  test('widths, scales, mapped names and excluded columns do not matter', async () => {
    const diff = await bothWays(
      create(`select i::int2 as id, i::numeric(9, 2) as cost, 1 as load from generate_series(1, 500) i`),
      create(`select i::int8 as id, i::numeric(12, 4) as price, 2 as load, 0 as more from generate_series(2, 500) i`),
      { ...KEY, map: { cost: 'price' }, exclude: ['load'] },
    );
    expect(diff).toMatchObject({ rows: { removed: 1, unchanged: 499 }, work: { decoded: { rows: 1 } } });
  });

  test.each([
    ['a column of another type', 'select 1 as id, 0.1::float4 as n', 'select 1 as id, 0.1::float8 as n'],
    ['a NaN among decimals', `select 1 as id, 'NaN'::numeric(5, 1) as n`, 'select 1 as id, 1::numeric(5, 2) as n'],
    ['a key of floats', `select '-0'::float8 as id`, 'select 0::float8 as id'],
    ['a renamed column', 'select 1 as id, 2 as old', 'select 1 as id, 2 as new'],
  ])('tables with %s are copied', async (_, left, right) => {
    expect(usesRanges(await bothWays(create(left), create(right), KEY))).toBe(false);
  });

  describe('of large tables', () => {
    const orders = (table: string, isChanged: string) => `create unlogged table ${table} as
      select i as id, i % 1000 + (${isChanged})::int as amount, md5(i::text) || md5((-i)::text) as note
      from generate_series(1, 60000) i`;
    beforeAll(async () => {
      await onServer(orders('orders', 'false'), here);
      await onServer(`${orders('few', 'i % 1000 = 0')}; ${orders('most', 'i % 4 > 0')}`, there);
    }, 60_000);

    test('under 1% of the bytes move where 0.1% of the rows changed', async () => {
      const relay = await byteRelay(here);
      const diff = await diffTables(`${relay.via(here)}#orders`, `${relay.via(there)}#few`, KEY);
      relay.close();
      const [{ bytes }] = await onServer(`select 2 * pg_table_size('orders') as bytes`, here);
      expect(diff.rows).toMatchObject({ added: 0, removed: 0, changed: 60, unchanged: 59_940 });
      expect(relay.take() / bytes).toBeLessThan(0.01);
    });

    test('they are copied where most rows changed', async () => {
      const diff = await diffTables(`${here}#orders`, `${there}#most`, KEY);
      expect([usesRanges(diff), diff.rows?.changed]).toEqual([false, 45_000]);
    }, 60_000);

    test.each([0.001, 0.002, 0.004, 0.008])(
      'the time limit of %f s holds, also while it connects',
      async (timeLimit) => {
        const diff = await diffTables(`${here}#orders`, `${there}#few`, { ...KEY, timeLimit });
        expect(diff.error?.code).toBe('time_limit');
      },
    );
  });
});
