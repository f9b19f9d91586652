import { findingsOf, newProject } from '../support/project.js';
import { sales, sqlNodes } from '../support/sql-nodes.js';

const TOTALS = 'select region, sum(amount)::int as total from raw group by region';
const onDay = (day: number, totals = TOTALS, fields = {}) => sqlNodes({ raw: sales(day), totals }, { totals: fields });

test('an aggregate is keyed by its GROUP BY, unless the run or the config gives a key', async () => {
  const shop = await newProject('');
  await shop.run(onDay(1));
  const [, totals] = (await shop.run(onDay(2))).nodes;
  expect(totals).toMatchObject({
    key: { columns: ['region'], from: 'groupBy' },
    table: { rows: { added: 0, removed: 0, changedByColumn: { total: 16 } } },
  });
  const tested = { key: ['region'], keyFrom: 'test' };
  expect((await shop.run(onDay(3, TOTALS, tested))).nodes[1]!.key).toEqual({ columns: ['region'], from: 'test' });
  shop.configure({ pipelines: { shop: { nodes: { totals: { key: ['region', 'total'] } } } } });
  expect((await shop.run(onDay(4, TOTALS, tested))).nodes[1]!.key!.from).toBe('config');
});

test.each([
  [
    'batches are appended',
    (day: number) => ({
      query: `select region, sum(amount)::int as total from (${sales(day)}) group by region, batch`,
    }),
  ],
  [
    'a few groups repeat',
    (day: number) => ({
      sql: 'select region, batch, count(*) as n from raw group by 1, 2',
      query: `select 'r' || i as region, i as batch, j as n from range(${20 * day}) t(i), range(2) u(j)`,
    }),
  ],
  ['the table lacks the column', (day: number) => ({ query: `select ${day} as total` })],
  ['it is a float', (day: number) => ({ query: `select i / 3 as region, ${day} as total from range(16) t(i)` })],
])('a GROUP BY is no key, and raises nothing, where %s', async (_, fieldsOn) => {
  const shop = await newProject('');
  for (const day of [1, 2, 3]) {
    const report = await shop.run(onDay(day, TOTALS, fieldsOn(day)));
    expect([report.status, report.nodes[1]!.key, report.nodes[1]!.table!.warnings]).toEqual(['ok', undefined, []]);
  }
});

test('the clock is no part of a key', async () => {
  const shop = await newProject('');
  const sql = 'select current_date as as_of, region, count(*) as n from raw group by 1, 2';
  const nodesOn = (day: number) => {
    const nodes = onDay(day, sql);
    return {
      ...nodes,
      totals: { ...nodes.totals, query: nodes.totals!.query.replace('current_date', `date '2026-01-0${day}'`) },
    };
  };
  await shop.run(nodesOn(1));
  expect((await shop.run(nodesOn(2))).nodes[1]!.key!.columns).toEqual(['region']);
});

test('a history of changes with no key does not speak against the first that have one', async () => {
  const shop = await newProject('', { pipelines: { shop: { nodes: { totals: { mode: 'multiset' } } } } });
  // With no known input, every measure of the model judges it. Each day brings a week's groups and moves the last's.
  const nodesOn = (day: number) => ({
    totals: {
      sql: 'select week, shop, count(*) as n from elsewhere group by 1, 2',
      query: `select w as week, s as shop, case when w = ${day} then 50 else 100 end + s % 9 as n
              from range(${day + 1}) a(w), range(150) b(s)`,
    },
  });
  for (let day = 1; day <= 8; day++) await shop.run(nodesOn(day));
  shop.configure({});
  for (const day of [9, 10]) {
    const report = await shop.run(nodesOn(day));
    expect([findingsOf(report), report.nodes[0]!.table!.rows!.changed]).toEqual([[], 150]);
  }
});

test('an edit of the GROUP BY is reported as an edit alone', async () => {
  const shop = await newProject('');
  await shop.run(onDay(2, 'select region, batch, count(*) as n from raw group by 1, 2'));
  const report = await shop.run(onDay(2, 'select region, min(batch) as batch, count(*) as n from raw group by 1'));
  expect(report.findings.map(({ rule }) => rule)).not.toContain('repeatedKeys');
  expect(report.nodes[1]!.table).toMatchObject({ warnings: [], error: null, rows: { mode: 'multiset' } });
});
