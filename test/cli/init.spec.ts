import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';

test('init writes a config that check accepts, and never replaces one unasked', async () => {
  const cwd = tempFolder({ 'lake/bad.parquet': 'PAR1', 'lake/node_modules/x/data.csv': 'a\n1\n' });
  await writeParquet(join(cwd, 'lake/gold/orders.parquet'), `select *, now() as loaded_at from (${orders(200)})`);
  await writeParquet(join(cwd, 'lake/gold/a: #b.parquet'), 'select 1 as n from range(3)');
  await writeParquet(join(cwd, 'lake/events/part-0.parquet'), orders(200));
  expect((await driftline(['init', 'lake'], { cwd })).exit).toBe(0);

  const text = readFileSync(join(cwd, 'driftline.yaml'), 'utf8');
  expect(Object.values<any>(parse(text).pipelines)[0].nodes).toEqual({
    events: { table: 'lake/events', key: ['id'] },
    orders: { table: 'lake/gold/orders.parquet', key: ['id'], exclude: ['loaded_at'] },
    'a: #b': { table: 'lake/gold/a: #b.parquet' },
  });
  const [, hint] = /^# yaml-language-server: \$schema=(.*)/.exec(text)!;
  expect(JSON.parse(readFileSync(new URL(hint!), 'utf8')).title).toBe('driftline.yaml');
  expect(text).toMatch(/# Could not be read: .*bad\.parquet/);
  expect((await driftline(['check'], { cwd })).exit).toBe(0);
  expect((await driftline(['init', 'lake', '--json'], { cwd })).json.error.code).toBe('config_exists');
});
