import fc from 'fast-check';
import { compareTables, sideOf } from '#diff';
import { compareProfiles, profileTable, sampleDifferences, timeColumns } from '#profile';
import { withConnection } from '#engines';
import { Profile, type DiffOptions } from '#model';
import { NAMES, queryOf, scenarios } from '../support/edited-tables.js';
import { propertyRuns } from '../support/property-runs.js';
import { queryTables } from '../support/query-tables.js';

const { engine, tableOf } = queryTables();

async function profiled(query: string, options?: DiffOptions) {
  const table = await tableOf(query);
  return { side: sideOf(table), profile: Profile.parse(await profileTable(engine(), table, options)) };
}

const columnOf = async (values: string) => (await profiled(`select unnest(${values}) v`)).profile.columns[0];

describe('profileTable', () => {
  test('a small column is exact', async () => {
    expect(await columnOf('[2, 4, 4, 4, 5, 5, 7, 9, null]')).toMatchObject({
      nulls: 1,
      distinct: 5,
      distinctIsExact: true,
      min: 2,
      max: 9,
      numeric: {
        count: 8,
        sum: 40,
        mean: 5,
        stddev: expect.closeTo(2, 12),
        quantiles: [2, 2, 4, 4, 4, 4, 4, 4, 4, 4, 5, 5, 5, 5, 5, 7, 7, 9, 9],
      },
      top: [
        [4, 3],
        [5, 2],
        [2, 1],
        [7, 1],
        [9, 1],
      ].map(([value, count]) => ({ value, count })),
    });
  });

  test.each<[string, object]>([
    [
      `['nan', 'inf', '-inf', '1e308', '-1e308']::double[]`,
      { min: '-Infinity', max: 'NaN', numeric: { count: 2, sum: 0, stddev: 1e308 } },
    ],
    ['[1e308, 1e308]', { numeric: { sum: Number.MAX_VALUE, mean: 1e308, stddev: 0 } }],
    [`['0.0', '-0.0']::double[]`, { distinct: 1, min: 0, top: [{ value: 0, count: 2 }], numeric: { mean: 0 } }],
    [`['nan']::float[]`, { nulls: 0, numeric: null }],
    [
      `['${'9'.repeat(38)}', '${'9'.repeat(38)}']::decimal(38,0)[]`,
      { max: '9'.repeat(38), numeric: { sum: expect.closeTo(2e38, -24) } },
    ],
    ['[null]::int[]', { nulls: 1, distinct: 0, distinctIsExact: true, min: null, numeric: null, top: [] }],
    ['[]::text[]', { nulls: 0, distinct: 0, top: [] }],
    [`[map {'a': 1, 'b': 2}, map {'b': 2, 'a': 1}, map {}, null]`, { nulls: 1, distinct: 2, min: null, top: [] }],
    [`[timestamp_ns '2026-01-01 00:00:00.000000001']`, { top: [{ value: '2026-01-01T00:00:00.000000001', count: 1 }] }],
    [`[repeat('x', 5000)]`, { top: [{ value: expect.stringMatching(/^x{199}… \(cut/), count: 1 }] }],
  ])('%s', async (values, expected) => {
    expect(await columnOf(values)).toMatchObject(expected);
  });

  test('a large table: few values are counted, many are estimated, and every run agrees', async () => {
    const query = `select i // 2 id, 'g' || i % 3 grade, sqrt(i) root, [i % 2] nested from range(300000) t(i)`;
    const table = await tableOf(query, 'row_group_size 20000');
    const profile = await profileTable(engine(), table, { key: ['id'] });
    expect(profile).toMatchObject({
      rows: 300_000,
      repeatedKeys: 150_000,
      columns: [
        { distinct: expect.closeTo(150_000, -5), distinctIsExact: false, max: '149999', top: [] },
        { distinct: 3, distinctIsExact: true, top: ['g0', 'g1', 'g2'].map((value) => ({ value, count: 100_000 })) },
        { numeric: { mean: expect.closeTo(365.15, 1), stddev: expect.closeTo(129.1, 1) } },
        { distinct: 2, distinctIsExact: true },
      ],
    });
    expect(profile.columns[0]?.numeric?.quantiles[9]).toBeCloseTo(75_000, -3);
    expect(await profileTable(engine(), table, { key: ['id'] })).toEqual(profile);
  }, 60_000);

  test('a masked column keeps only its counts', async () => {
    const { profile } = await profiled('select unnest([7, 7, null]) v', { mask: ['v'] });
    expect(profile.columns).toMatchObject([{ nulls: 1, distinct: 1, min: null, max: null, numeric: null, top: [] }]);
  });

  test.each([
    [{ key: ['w'] }, 'missing_key_column'],
    [{ mask: ['w'] }, 'unknown_column'],
  ])('%j is the error %s', async (options, code) => {
    await expect(profiled('select 1 v', options)).rejects.toMatchObject({ code });
  });
});

describe('a table of few rows, which takes one scan, has the values that two scans find', () => {
  async function expectSamePadded(query: string) {
    const valuesOf = async (rows: string) =>
      (await profiled(rows)).profile.columns.map((column) => ({ ...column, nulls: undefined }));
    const padded = `select * exclude (pad) from (${query}) positional join range(5001) t(pad)`;
    expect(await valuesOf(query)).toEqual(await valuesOf(padded));
  }

  test('for any type', async () => {
    const property = fc.asyncProperty(scenarios, ({ kinds, right }) =>
      expectSamePadded(queryOf(kinds, right, 1, NAMES)),
    );
    await fc.assert(property, { seed: 8, numRuns: propertyRuns(45), endOnFailure: true });
  });

  test.each([19, 100, 101, 4999])('for %i numbers', (rows) =>
    expectSamePadded(`
      select i * i % 1009 as whole, sin(i) * 1e6 as wave, (i / 7)::decimal(9, 2) as money,
        if(i < 2, 2 * i - 1, i * 2 ^ -62)::double as halves
      from range(${rows}) t(i)`),
  );

  test('for zeros of both signs, and numbers that are not finite', () =>
    expectSamePadded(`select unnest(['nan', '-nan', '-0.0', '0', 'inf', '-inf', null, '1']::double[]) as v`));
});

describe('a change', () => {
  const rows = (from: number, to: number) => `
    select i as id, i % 7 as qty, 'name ' || i as name, date '2026-01-01' + (i // 1000)::int as day,
      timestamp '2026-01-01' + to_microseconds(i * 100) as seen
    from range(${from}, ${to}) t(i)`;
  const ends = fc.record({ from: fc.constantFrom(0, 1, 2100), to: fc.constantFrom(4000, 4500, 4501, 4511, 7000) });

  test('has the same samples where only the stretch that holds their rows is read, and nothing is explained', async () => {
    const left = await tableOf(rows(0, 4500), 'row_group_size 2048');
    const property = fc.asyncProperty(ends, fc.constantFrom(3, 1000), async ({ from, to }, step) => {
      const right = await tableOf(
        `select * replace (qty + (id % 900 = 5)::int as qty) from (${rows(from, to)}) where id % ${step} <> 2 or id < 3000`,
      );
      const sampled: unknown[] = [];
      for (const shortcuts of ['all', 'none'] as const) {
        const observe = async (...found: Parameters<typeof sampleDifferences>) =>
          void sampled.push(await sampleDifferences(...found));
        await compareTables(
          engine(),
          't',
          left,
          right,
          { key: ['id'] },
          { shortcuts, observe, countsOnly: shortcuts === 'all' },
        );
      }
      expect(sampled).toEqual([sampled[1], sampled[0]]);
    });
    await fc.assert(property, { seed: 8, numRuns: propertyRuns(6), endOnFailure: true });
  });

  test.each([[['id']], [undefined]])(
    'has the same samples in whatever order its rows lie, with the key %j',
    async (key) => {
      const left = await tableOf(rows(0, 100));
      const sampled: any[] = [];
      const observe = async (...found: Parameters<typeof sampleDifferences>) =>
        void sampled.push(await sampleDifferences(...found));
      for (const order of ['id', 'id desc']) {
        const right = await tableOf(`${rows(0, 20_000)} order by ${order}`);
        await compareTables(
          engine(),
          't',
          left,
          right,
          { key, mode: key ? 'keyed' : 'multiset' },
          { shortcuts: 'none', observe },
        );
      }
      expect(sampled[0].added).toMatchObject({ rows: 19_900, sampled: 5000 });
      expect(sampled[1]).toEqual(sampled[0]);
    },
  );

  test("has the same later rows where the table's profile spares the scan", async () => {
    const before = (await profiled(rows(0, 4500))).profile;
    const property = fc.asyncProperty(ends, async ({ from, to }) => {
      const table = await tableOf(rows(from, to));
      const now = await profileTable(engine(), table);
      const laterIn = async (known?: Profile) =>
        (await withConnection(engine(), {}, (one) => timeColumns(one, table, before, undefined, known))).map(
          ({ later }) => later,
        );
      const plain = await laterIn();
      expect(plain).toHaveLength(2);
      expect(await laterIn(now)).toEqual(plain);
    });
    await fc.assert(property, { seed: 8, numRuns: propertyRuns(9), endOnFailure: true });
  });
});

describe('compareProfiles', () => {
  test.each<[string, string, DiffOptions, string]>([
    ['[0.1, 0.2, 0.3]::double[]', '[0.3, 0.2, 0.1]::double[]', {}, 'skipped'],
    ['[1, 2]', '[1, 2, 2]', { exclude: ['v'] }, 'different'],
    ['[1]', '[1]::bigint[]', {}, 'different'],
    [`['a', 'a', 'b']`, `['a', 'b', 'b']`, {}, 'different'],
    [`['a', 'a', 'b']`, `['a', 'b', 'b']`, { exclude: ['v'] }, 'skipped'],
    ['range(200)::double[] || [5.5]', 'range(200)::double[] || [5.6]', {}, 'different'],
  ])('%s against %s with %j is %s', async (left, right, options, status) => {
    const [before, after] = [await profiled(`select unnest(${left}) v`), await profiled(`select unnest(${right}) v`)];
    expect(compareProfiles('t', before, after, options)).toMatchObject({ status, basis: 'profile', rows: null });
  });

  test('masking a column is no difference', async () => {
    const diff = compareProfiles('t', await profiled('select 1 v'), await profiled('select 1 v', { mask: ['v'] }), {});
    expect(diff).toMatchObject({ status: 'skipped', skippedReason: expect.stringContaining('profiles agree') });
  });
});
