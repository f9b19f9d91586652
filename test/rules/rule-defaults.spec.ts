import { findingsOf, FIXED_ROW_COUNT, newProject } from '../support/project.js';

const COUNTRIES = `['DE', 'FR', 'GB', 'US', 'JP', 'BR', 'IN', 'CA', 'ES', 'IT']`;
const countries = `select i as id, ${COUNTRIES}[1 + i] as code from range(10) t(i)`;

/** Appended to, by 3% a day. `hash` stands in for chance. */
const orders = (day: number) => `
  select i as order_id, ${COUNTRIES}[1 + (hash(i, 1) % 10)::int] as country, (hash(i, 2) % 20000) / 100 as amount,
    if(hash(i, 3) % 5 = 0, 'SAVE' || hash(i, 4) % 7, null) as coupon,
    date '2026-01-01' + ceil(ln(greatest(i + 1, 3000) / 3000) / ln(1.03))::int as day
  from range(${Math.floor(3000 * 1.03 ** day)}) t(i)`;

const nodes = (query: string) => ({
  countries,
  orders: { query, dependsOn: ['countries'] },
  revenue: {
    query: `select country, count(*) as orders, sum(amount) as total from (${query}) group by all order by 1`,
    dependsOn: ['orders'],
  },
});

test('the defaults are quiet on thirty healthy runs, and then catch each fault', async () => {
  const shop = await newProject('');
  for (let day = 0; day < 30; day++) expect([day, findingsOf(await shop.run(nodes(orders(day))))]).toEqual([day, []]);

  const faults = [
    ['select * replace (null::double as amount) from o', ['fail orders nullRate', 'fail revenue nullRate']],
    ['from o union all from o', ['fail orders repeatedKeys', 'fail revenue columnMean', 'fail revenue columnMean']],
    [`from o where country <> 'JP'`, ['fail orders rowsRemoved', 'warn orders categoryVanished']],
  ] as const;
  const found = [];
  for (const [index, [fault]] of faults.entries()) {
    const at = (hour: number) => ({ startedAt: new Date(Date.UTC(2026, 0, 31 + index, hour)).toISOString() });
    const report = await shop.run(nodes(`with o as (${orders(30 + index)}) ${fault}`), at(0));
    const mended = await shop.run(nodes(orders(30 + index)), at(1));
    found.push([findingsOf(report), report.sources[0], findingsOf(mended)]);
  }
  expect(found).toEqual(faults.map(([, expected]) => [expected, 'orders', []]));
}, 90_000);

const ids = (rows: number) => `select i as id, i % 7 as kind from range(${rows}) t(i)`;

test('a young table may gain its usual batch, and not several', async () => {
  const shop = await newProject('');
  // From a Tuesday to a Friday, as a first weekend may bring any number of rows.
  let day = 6;
  const append = async (rows: number) =>
    findingsOf(await shop.run({ log: ids(rows) }, { startedAt: `2026-01-0${day++}T00:00:00Z` }));
  expect([await append(200), await append(410), await append(600)]).toEqual([[], [], []]);
  expect(await append(1300)).toEqual(['warn log rowCount']);
});

test('repeated keys fail, and the rows that they add are no second finding', async () => {
  const shop = await newProject('');
  await shop.run({ t: { query: ids(500), key: 'id' } });
  const report = await shop.run({ t: { query: `${ids(500)} union all ${ids(150)}`, key: 'id' } });
  expect(findingsOf(report)).toEqual(['fail t repeatedKeys']);
});

test.each([5, 20])('one of %i categories that turns NULL is one finding', async (count) => {
  const shop = await newProject('');
  await shop.run({ t: `select i as id, 'c' || i % ${count} as kind from range(1000) t(i)` });
  const report = await shop.run({
    t: `select i as id, nullif('c' || i % ${count}, 'c0') as kind from range(1000) t(i)`,
  });
  expect(findingsOf(report)).toEqual(['fail t nullRate']);
});

test('a failed test is in the summary of a cause that only warns, and leaves the nodes below it stale', async () => {
  const shop = await newProject('', { rules: FIXED_ROW_COUNT });
  const run = (rows: number, tests: object[], status: string) =>
    shop.run({
      raw: ids(rows),
      clean: { query: ids(rows), dependsOn: 'raw', tests },
      report: { query: ids(3), dependsOn: 'clean', status },
    });
  await run(500, [], 'success');
  expect(await run(650, [{ name: 'unique_id', status: 'failed' }], 'skipped')).toMatchObject({
    stale: ['report'],
    summary:
      'The cause is raw: rows rose 30%, from 500 to 650. In clean, the test unique_id failed. It reached clean. Below it, report did not run.',
  });
});
