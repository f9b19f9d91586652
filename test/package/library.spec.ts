import { join } from 'node:path';
import { checkRun, detectDrift, diffNodes, diffRuns, diffTables, openHistory } from '../../index.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';

const folder = tempFolder();
const [good, bad] = [join(folder, 'good.parquet'), join(folder, 'bad.parquet')];

beforeAll(async () => {
  await writeParquet(good, orders(1000));
  await writeParquet(bad, orders(950));
});

test('diffs two tables, and judges them by the rules', async () => {
  expect(await diffTables(good, bad, { key: ['id'] })).toMatchObject({ name: 'bad', rows: { removed: 50 } });
  expect(await detectDrift(good, bad)).toMatchObject({ status: 'ok', findings: [], table: { status: 'different' } });
  expect(await detectDrift(good, bad, { rules: { rowCount: { fail: '2%' } } })).toMatchObject({
    status: 'fail',
    findings: [{ observed: -0.05 }],
  });
  expect((await detectDrift(good, join(folder, 'nowhere'))).status).toBe('error');
  await expect(detectDrift(good, bad, { rules: { rows: 'off' } })).rejects.toMatchObject({ code: 'invalid_option' });
});

test('checks runs, compares them, and reads the history', async () => {
  const options = { store: join(folder, 'store'), databaseUrl: '' };
  for (const [id, table] of Object.entries({ a: good, b: bad, c: bad })) {
    expect((await checkRun({ pipeline: 'shop', id, nodes: [{ name: 'orders', table }] }, options)).status).toBe('ok');
  }
  expect((await diffRuns('shop/a', 'shop/latest', options)).sources).toEqual(['orders']);
  expect(await diffNodes('shop/b', 'shop/c', 'orders', options)).toMatchObject({ name: 'orders', change: 'unchanged' });

  const history = await openHistory(options);
  const found = [
    history.latestRun('shop'),
    history.getRun('shop', 'b'),
    history.previousRun('shop', 'b'),
    history.previousRun('shop', 'a'),
  ];
  expect((await Promise.all(found)).map((report) => report?.run.id)).toEqual(['c', 'b', 'a', undefined]);
  const { items, next } = await history.listRuns('shop', { limit: 2 });
  expect([...items, ...(await history.listRuns('shop', { cursor: next! })).items].map(({ id }) => id)).toEqual([
    'c',
    'b',
    'a',
  ]);
  await history.close();
});
