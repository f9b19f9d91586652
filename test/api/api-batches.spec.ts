import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { problemIn, startApi, type Api } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';

const NODE = '/v1/pipelines/shop/nodes/orders';

/** A hundred orders a day. Those of the sixth day have their prices in cents, and come from Japan. */
const ordersUpTo = (days: number) => `
  select i as id, (10 + i % 5) * if(i // 100 = 5, 100, 1) as price, if(i // 100 = 5, 'JP', ['DE', 'JP'][1 + i % 2]) as country
  from range(${100 * days}) t(i)`;

describeDatabases("the measures of a node's batches", (newDatabaseUrl) => {
  let api: Api;
  let databaseUrl: string;
  const items = async (path: string, from = api) => (await from.get(`${NODE}/${path}`)).json.items as any[];

  beforeAll(async () => {
    databaseUrl = await newDatabaseUrl();
    api = await startApi({ databaseUrl });
    for (const days of [1, 2, 3, 4, 5, 6, 7, 7]) await api.run({ orders: ordersUpTo(days) });
  }, 120_000);

  test("the table's and a column's are listed, with the rule that a run raised on each", async () => {
    expect((await items('batch-measures'))[0]).toEqual({
      name: 'rows',
      column: null,
      of: null,
      label: 'new rows',
      unit: 'count',
      raisedAs: 'rowCount',
    });
    const raisedIn = async (run: string) =>
      (await items(`batch-measures?column=price&run=${run}`)).flatMap(({ name, raisedAs }) =>
        raisedAs ? [[name, raisedAs]] : [],
      );
    expect(await raisedIn('5')).toEqual([]);
    expect(await raisedIn('6')).toEqual([['size', 'columnMean']]);
    expect(await raisedIn('latest')).toEqual([['size', 'columnMean']]);
  });

  test('a first load is no batch, and a missing batch is a zero below its usual range', async () => {
    const points = await items('metrics/batch.rows');
    expect(points.map(({ value }) => value)).toEqual([0, 100, 100, 100, 100, 100, 100, null]);
    expect(points.map(({ raised }) => raised !== null)).toEqual([true, ...Array(7).fill(false)]);
    expect(points[0].band.expected).toBeCloseTo(100);
    expect(points[0].band.low).toBeGreaterThan(0);
  });

  test("a size is in the data's units, only the bad batch is marked, and it is not learned from", async () => {
    const [, after, bad, before] = await items('metrics/batch.size?column=price');
    expect([before, bad, after].map(({ value, raised }) => [value, raised])).toEqual([
      [12, null],
      [1200, 'fail'],
      [12, null],
    ]);
    for (const { band } of [before, bad, after]) {
      expect(band.expected).toBeCloseTo(12);
      expect(band.high).toBeLessThan(30);
    }
  });

  test('a finding on the share of one value marks no other value', async () => {
    const inBadRun = async (of: string) => (await items(`metrics/batch.share?column=country&of=${of}`))[2];
    const [japan, germany] = [await inBadRun('JP'), await inBadRun('DE')];
    expect([japan.value, germany.value]).toEqual([1, 0]);
    expect([japan.raised, germany.raised].filter(Boolean)).toEqual(['fail']);
  });

  test('a point is the same on any page and in any period', async () => {
    const path = 'metrics/batch.size?column=price';
    const all = await items(path);
    expect((await api.pages(`${NODE}/${path}&limit=3`)).flat()).toEqual(all);
    expect(await items(`${path}&since=2026-01-05T00:00:00Z&until=2026-01-07T00:00:00Z`)).toEqual(all.slice(2, 4));
  });

  test('a column that was masked later shows only its counts', async () => {
    const config = { pipelines: { shop: { nodes: { orders: { mask: ['PRICE', 'country'] } } } } };
    writeFileSync(join(api.folder, 'driftline.yaml'), stringify(config));
    const masked = await startApi({ databaseUrl, folder: api.folder, working: false });
    for (const column of ['price', 'country']) {
      const listed = await items(`batch-measures?column=${column}`, masked);
      expect(listed.map(({ name }) => String(name)).toSorted()).toEqual(['changed', 'distinct', 'nulls']);
      expect(problemIn(await masked.get(`${NODE}/metrics/batch.share?column=${column}&of=JP`))).toMatch(
        /column_masked/,
      );
    }
    expect((await items('metrics/batch.distinct?column=price', masked))[1].value).toBe(5);
  });

  test.each([
    ['batch-measures?run=99', '404 run_not_found'],
    ['metrics/batch.rows?segment={"country":"JP"}', '400 invalid_option'],
    ['metrics/rows?of=JP', '400 invalid_option'],
  ])('%s is refused', async (path, problem) => {
    expect(problemIn(await api.get(`${NODE}/${path}`))).toBe(problem);
  });
});
