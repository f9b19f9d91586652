import { join } from 'node:path';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';
import { serve } from '../support/server.js';

test('a hook checks, lists, compares and accepts through a server, and keeps nothing itself', async () => {
  const home = tempFolder({ 'driftline.yaml': 'pipelines: {a/b: {nodes: {orders: {table: orders.parquet}}}}' });
  const server = await serve({ cwd: home, env: { DRIFTLINE_TOKENS: 'write:a-long-enough-token' } });
  const cwd = tempFolder({ 'run.json': JSON.stringify({ pipeline: 'a/b', id: 'two', nodes: [{ name: 'orders' }] }) });
  const remote = (args: string, token = 'a-long-enough-token') =>
    driftline([...args.split(' '), '--server', server.url, '--environment', 'prod', '--json'], {
      cwd,
      env: { DRIFTLINE_TOKEN: token },
    });

  await writeParquet(join(home, 'orders.parquet'), orders(1000));
  expect(await remote('check a/b')).toMatchObject({ exit: 0, json: { status: 'ok', environment: 'prod' } });
  await writeParquet(join(home, 'orders.parquet'), orders(100));
  expect(await remote('check --run run.json')).toMatchObject({ exit: 1, json: { sources: ['orders'] } });
  expect(await remote('compare a/b/previous a/b/two')).toMatchObject({
    exit: 1,
    json: { findings: [{ observed: -0.9 }] },
  });
  expect(await remote('accept a/b/latest')).toMatchObject({ exit: 0, json: { run: { id: 'two', accepted: true } } });
  expect((await remote('runs')).json.items).toMatchObject([{ status: 'fail' }, { status: 'ok' }]);
  expect(await remote('check other')).toMatchObject({ exit: 2, json: { error: { code: 'unknown_pipeline' } } });
  expect((await remote('runs a/b', 'wrong')).stderr).toContain('DRIFTLINE_TOKEN');
  expect((await driftline(['runs', '--environment', 'prod', '--json'], { cwd })).json.items).toEqual([]);

  await server.stop();
  expect(await remote('check a/b')).toMatchObject({ exit: 2, json: { error: { code: 'server_unavailable' } } });
});
