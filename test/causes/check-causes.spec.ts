import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkDescribedRun } from '#pipeline';
import { openFindings } from '#history';
import { paintFor, runDiffText } from '#report';
import { describeDatabases } from '../support/databases.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject, orders } from '../support/project.js';

const changesOf = ({ nodes }: { nodes: { name: string; change: string }[] }) =>
  nodes.map(({ name, change }) => `${name} ${change}`);

describeDatabases('what a run says of itself', (newDatabaseUrl) => {
  test('a failure lists the tables that it left stale, and both commits are kept', async () => {
    const shop = await newProject(await newDatabaseUrl());
    await shop.run({ a: orders(5), b: { query: orders(5), dependsOn: ['a'] }, c: orders(5) }, { commit: 'abc' });
    const report = await shop.run(
      { a: { status: 'failed' }, b: { status: 'skipped', dependsOn: ['a'] }, c: { status: 'skipped' } },
      { commit: 'def' },
    );
    expect(report).toMatchObject({ sources: ['a'], stale: ['a', 'b'], commit: { before: 'abc', after: 'def' } });
    expect((await shop.compare(1, 2)).commit).toEqual(report.commit);
  });

  test('a partial run removes no node', async () => {
    const shop = await newProject(await newDatabaseUrl());
    await shop.run({ a: orders(5), b: orders(5) });
    expect(changesOf(await shop.run({ a: orders(5) }, { partial: true }))).toEqual(['a unchanged', 'b skipped']);
    expect(changesOf(await shop.run({ a: orders(5) }))).toEqual(['a unchanged', 'b removed']);
  });
});

test('a mapped relation is read, and another has only its logic compared, which the report says', async () => {
  const shop = await newProject('', { locations: [{ match: 'dbfs:/mnt/*', table: '*.parquet' }] });
  await writeParquet(join(shop.folder, 'lake.parquet'), orders(5));
  const nodes = (sql: string) => ({
    mapped: { table: 'dbfs:/mnt/lake' },
    far: { table: undefined, relation: 'db.far', sql },
  });
  await shop.run(nodes('select 1'));
  const report = await shop.run(nodes('select 2'));
  expect(report).toMatchObject({
    status: 'ok',
    nodes: [
      { change: 'unchanged' },
      { causes: ['sql'], table: { status: 'skipped', warnings: [{ code: 'table_unreadable' }] } },
    ],
  });
  expect(runDiffText(report, paintFor(false)).join('\n')).toContain('cannot read the tables of far');
});

test("a node's own tests are findings, at most as grave as they were", async () => {
  const shop = await newProject('');
  const tests = [
    { name: 'unique_id', column: 'id', status: 'failed', failures: 3 },
    { name: 'fresh', status: 'warned' },
    { name: 'positive', column: 'price', status: 'passed' },
  ];
  expect(findingsOf(await shop.run({ t: { query: orders(5), tests } }))).toEqual([
    'fail t testFailed',
    'warn t testFailed',
  ]);
});

test('a secret is not stored, and a new one or a new description is no change', async () => {
  const shop = await newProject('');
  const node = (password: string) => ({
    t: { query: orders(5), config: { password, description: password.length }, sql: `from f('${password}')` },
  });
  await shop.run(node('hunter2'));
  expect((await shop.run(node('hunter2 again'))).sources).toEqual([]);
  expect(readFileSync(join(shop.folder, '.driftline/history.db'), 'latin1')).not.toContain('hunter2');
});

test('a failed test stays open through a run without tests, until it passes', async () => {
  const shop = await newProject('');
  const tested = (status: string) => ({ t: { status: 'skipped', tests: [{ name: 'unique', status }] } });
  const open = [];
  for (const nodes of [tested('failed'), { t: orders(5) }, tested('passed')]) {
    await shop.run(nodes);
    open.push((await shop.history.read((db) => openFindings(db, { pipeline: 'shop', environment: 'default' }))).length);
  }
  expect(open).toEqual([1, 1, 0]);
});

test('importing a history again keeps an old run as it was stored', async () => {
  const shop = await newProject('');
  const stored = await shop.run({ t: orders(5) });
  const run = { pipeline: 'shop', id: '1', nodes: [{ name: 't', status: 'success' as const, owner: 'new' }] };
  expect(await checkDescribedRun(await shop.context(), { run, baseFolder: shop.folder, superseded: true })).toEqual({
    ...stored,
    stored: true,
  });
});

test('a run whose rows were overwritten before it was checked hides no fault', async () => {
  const shop = await newProject('');
  await shop.run({ orders: orders(200) });
  await shop.run({ orders: { table: undefined, relation: 'orders.parquet' } });
  const report = await shop.run({ orders: orders(200, 100) });
  expect([report.nodes[0]!.baseline!.id, ...findingsOf(report)]).toEqual(['1', 'fail orders columnMean']);
});

test('a change that stopped the nodes below it comes before a failure that stopped none', async () => {
  const shop = await newProject('');
  const run = (raw: string, status: string) =>
    shop.run({ log: { query: orders(9), status }, raw, clean: { query: orders(9), dependsOn: 'raw', status } });
  await run(orders(9), 'success');
  expect((await run(`select id from (${orders(9)})`, 'failed')).sources).toEqual(['raw', 'log']);
});

test('a node that has failed since its first run is still seen to lose a column', async () => {
  const shop = await newProject('', { rules: { rowCount: { min: 1000 } } });
  await shop.run({ t: orders(5) });
  for (const _ of [1, 2])
    expect(findingsOf(await shop.run({ t: `select id from (${orders(5)})` }))).toContain('fail t columnRemoved');
});
