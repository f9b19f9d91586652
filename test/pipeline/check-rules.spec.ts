import { findingsOf, FIXED_ROW_COUNT, newProject, orders } from '../support/project.js';

const values = (list: unknown[]) => `select unnest([${list.join(', ')}])::double as amount`;
const series = (rows: number, expression: string, from = 0) =>
  `select ${expression} from range(${from}, ${from + rows}) t(i)`;

async function judged(before: string, after: string, config?: object) {
  const shop = await newProject('', config);
  await shop.run({ t: before });
  return shop.run({ t: after });
}

test.each([
  ['10% more rows', orders(1000), orders(1100), []],
  ['just past 10%', orders(1000), orders(1101), ['warn t rowCount']],
  ['half the rows', orders(1000), orders(500), ['warn t rowCount']],
  ['just past half', orders(1000), orders(499), ['fail t rowCount']],
  ['an emptied table', orders(4), orders(0), ['fail t rowCount']],
  ['an empty table that fills', orders(0), orders(500), ['fail t rowCount']],
])('under fixed percentages, %s', async (_, before, after, expected) => {
  expect(findingsOf(await judged(before, after, { rules: FIXED_ROW_COUNT }))).toEqual(expected);
});

test.each([
  ['a first batch of a fifth', orders(1000), orders(1200), []],
  ['a fifth of the rows lost', orders(1000), orders(800), ['warn t rowCount']],
  ['most of the rows lost', orders(1000), orders(400), ['fail t rowCount']],
  ['an emptied table', orders(4), orders(0), ['fail t rowCount']],
  ['an empty table that fills', orders(0), orders(500), []],
  ['a small table that gains a few rows', values([1, 2, 3]), values([1, 2, 3, 100, 200, 300, 400, 500]), []],
  ['a ten-row table that doubles', orders(10), `${orders(10)} union all ${orders(10)}`, ['fail t repeatedKeys']],
  ['prices times 100', orders(500), orders(500, 100), ['fail t columnMean']],
  ['prices divided by 100', orders(500, 100), orders(500), ['fail t columnMean']],
  ['prices doubled', orders(500), orders(500, 2), ['warn t columnMean']],
  ['whole prices that all gain a fraction', orders(500), orders(500, 1.2), ['warn t distributionShift']],
  ['three prices times 100', values([9.5, 20, 3]), values([950, 2000, 300]), ['fail t columnMean']],
  ['one total times 100', values([70]), values([7000]), ['fail t columnMean']],
  [
    'skewed prices times 100',
    series(300, 'exp(i / 20) as p'),
    series(300, '100 * exp(i / 20) as p'),
    ['fail t columnMean'],
  ],
  ['close totals that grow by a day', values([1000, 1001, 999]), values([1030, 1032, 1029]), []],
  ['one outlier', series(900, '(i = 1)::int as refund'), series(900, 'if(i = 2, 500, 0) as refund'), []],
  ['a counter that runs on', series(500, 'i as line'), series(500, 'i as line', 9000), []],
  ['ids that are all new', series(500, 'i * 9 as order_id'), series(500, 'i * 9 as order_id', 9000), []],
  ['an added column', 'select 1 as a', 'select 1 as a, 2 as b', ['warn t columnAdded']],
  ['a removed column', 'select 1 as a, 2 as b', 'select 1 as a', ['fail t columnRemoved']],
  ['a retyped column', 'select 1 as a', `select '1' as a`, ['fail t columnRetyped']],
])('by default, %s', async (_, before, after, expected) => {
  expect(findingsOf(await judged(before, after))).toEqual(expected);
});

const onNode = (settings: object) => ({ pipelines: { shop: { nodes: { t: settings } } } });

test.each([
  [{ rules: { rowCount: { warn: '2%' } } }, 1030, 'warn', 'rules.rowCount.warn'],
  [
    { pipelines: { shop: { rules: { rowCount: { fail: '2%' } } } } },
    1030,
    'fail',
    'pipelines.shop.rules.rowCount.fail',
  ],
  [onNode({ rules: { rowCount: { warn: '2%' } } }), 1030, 'warn', 'pipelines.shop.nodes.t.rules.rowCount.warn'],
  [onNode({ rules: { rowCount: { warn: '2%' } } }), 2000, 'fail', 'rules.rowCount.fail'],
  [onNode({ rules: { rowCount: { warn: '60%' } } }), 2000, 'warn', 'pipelines.shop.nodes.t.rules.rowCount.warn'],
])('under %j, %d rows after 1000 is a %s', async (config, rows, severity, thresholdSource) => {
  expect((await judged(orders(1000), orders(rows), config)).findings).toMatchObject([{ severity, thresholdSource }]);
});

test.each([
  [{ rules: { rowCount: 'off' } }, orders(10)],
  [{ rules: { rowCount: { minChange: 501 } } }, orders(1500)],
  [onNode({ columns: { price: { rules: { columnMean: 'off' } } } }), orders(1000, 100)],
  [onNode({ columns: { price: { rules: { columnRemoved: 'off' } } } }), series(1000, 'i as id')],
  [onNode({ key: ['price'] }), orders(1000, 100)],
])('%j keeps it quiet', async (config, after) => {
  expect((await judged(orders(1000), after, config)).findings).toEqual([]);
});

test('changed logic is a finding only with a changed output', async () => {
  const shop = await newProject('');
  await shop.run({ t: { query: orders(500), sql: 'select 1' } });
  const refactored = await shop.run({ t: { query: orders(500), sql: 'select 2' } });
  expect(refactored).toMatchObject({ findings: [], nodes: [{ change: 'source', causes: ['sql'], routine: true }] });
  expect(findingsOf(await shop.run({ t: { query: orders(499), sql: 'select 3' } }))).toEqual(['warn t logicChanged']);
});
