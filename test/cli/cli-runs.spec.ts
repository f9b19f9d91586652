import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';

const story = (hour: number) =>
  JSON.stringify({
    pipeline_name: 'shop',
    run_id: `run${hour}`,
    started_at: `2026-10-25T0${hour}:00:00Z`,
    completed_at: `2026-10-25T0${hour}:00:01Z`,
    nodes: [{ node_name: 'orders', status: 'success' }],
  });
const stories = () => tempFolder({ 'shop/day/run_1.json': story(1), 'shop/day/run_2.json': story(2) });

test('a stories folder lists its older runs once, and a stored verdict is called one', async () => {
  const cwd = stories();
  const first = await driftline(['check', '--run', 'shop', '--format', 'markdown'], { cwd });
  expect(first.stdout).toMatch(/^### Driftline: ok\n[^]*\| `shop\/run1-\w+` \| ok \|/);
  const { stdout } = await driftline(['check', '--run', 'shop'], { cwd });
  expect(stdout).toContain('This run was checked before');
  expect(stdout).not.toContain('Also checked');
});

test('a replaced run is refused before it is sent to a server', async () => {
  const run = join(stories(), 'shop/day/run_1.json');
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const { json } = await driftline(['check', '--run', run, '--server', url, '--json']).finally(() => server.close());
  expect(json.error).toEqual({ code: 'invalid_run', message: expect.stringContaining('A later run has replaced') });
});
