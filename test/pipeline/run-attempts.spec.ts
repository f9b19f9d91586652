import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { listIncidents, listRuns } from '#history';
import { startApi } from '../support/api.js';
import { driftline } from '../support/cli.js';
import { describeDatabases, newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { describeIf } from '../support/needs.js';
import { findingsOf, newProject, orders } from '../support/project.js';

const second = { id: '2', startedAt: '2026-01-02T00:00:00Z' };

describeDatabases('a run that is described again', (newDatabaseUrl) => {
  async function afterTwoRuns() {
    const shop = await newProject(await newDatabaseUrl());
    await shop.run({ orders: orders(100) });
    await shop.run({ orders: orders(100) }, second);
    const runs = async () =>
      (await shop.history.read((db) => listRuns(db, { environment: 'default' }, { limit: 10 }))).items.map(
        ({ id, status, baseline }) => `${id} ${status} ${baseline?.id}`,
      );
    return { shop, runs };
  }

  test('is a new attempt if it is the latest and its table was rewritten', async () => {
    const { shop, runs } = await afterTwoRuns();
    const broken = await shop.run({ orders: orders(0) }, second);
    expect(findingsOf(broken)).toEqual(['fail orders rowCount']);
    expect([broken.stored, broken.baseline?.id, broken.nodes[0]!.baseline?.id]).toEqual([undefined, '2~1', '2~1']);

    const mended = await shop.run({ orders: { query: orders(100), durationMs: 5 } }, second);
    expect(mended.status).toBe('ok');
    expect(await runs()).toEqual(['2 ok 2~1', '2~2 fail 2~1', '2~1 ok 1', '1 ok undefined']);
    const { items } = await shop.history.read((db) => listIncidents(db, {}, { limit: 10 }));
    expect(items).toMatchObject([{ openedRun: '2~2', lastRun: '2~2', resolution: 'mended' }]);
  });

  test('is a new attempt once a node that failed has succeeded', async () => {
    const { shop } = await afterTwoRuns();
    expect((await shop.run({ orders: { status: 'failed' } }, { id: '3' })).status).toBe('fail');
    expect((await shop.run({ orders: {} }, { id: '3' })).status).toBe('ok');
  });

  test('gets its stored verdict if its table has the same bytes, or if it is an older run', async () => {
    const { shop, runs } = await afterTwoRuns();
    const file = join(shop.folder, 'orders.parquet');
    writeFileSync(file, readFileSync(file));
    expect(await shop.run({ orders: {} }, second)).toMatchObject({ status: 'ok', stored: true });
    await expect(shop.run({ orders: { durationMs: 1 } }, second)).rejects.toMatchObject({ code: 'run_conflict' });
    const first = { id: '1', startedAt: '2026-01-01T00:00:00.000Z' };
    expect(await shop.run({ orders: orders(0) }, first)).toMatchObject({ status: 'ok', stored: true });
    expect(await runs()).toEqual(['2 ok 1', '1 ok undefined']);
  });

  test('is told apart in the same way by the service', async () => {
    const api = await startApi({ databaseUrl: await newDatabaseUrl() });
    const nodes = [{ name: 'orders', table: 'orders.parquet' }];
    await api.run({ orders: orders(100) });
    expect((await api.run({ orders: orders(100) }, { ...second, nodes })).stored).toBeUndefined();
    expect(await api.run({ orders: orders(0) }, { ...second, nodes })).toMatchObject({
      status: 'fail',
      run: { id: '2' },
    });
    expect((await api.get('/v1/pipelines/shop/runs/2~1')).json).toMatchObject({ status: 'ok', run: { id: '2~1' } });

    writeFileSync(join(api.folder, 'run.json'), JSON.stringify({ pipeline: 'shop', ...second, nodes }));
    const { exit, stdout } = await driftline(['check', '--run', 'run.json', '--server', api.url], { cwd: api.folder });
    expect([exit, stdout]).toEqual([1, expect.stringContaining('this is its stored verdict')]);
  });
});

describeIf(postgresUrl, 'PostgreSQL', 'a run of a database table that is described again', () => {
  test('is a new attempt only if the rows changed', async () => {
    const url = await newPostgresDatabase();
    await onServer('create table orders as select generate_series(1, 100) as id', url);
    const shop = await newProject('');
    const check = () => shop.run({ orders: { table: `${url}#orders` } }, second);
    await check();
    expect((await check()).stored).toBe(true);
    await onServer('truncate orders', url);
    expect(findingsOf(await check())).toEqual(['fail orders rowCount']);
  });
});
