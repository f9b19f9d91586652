import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RunDiff } from '#model';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';

const CONFIG = `pipelines:
  shop:
    nodes:
      raw: {table: lake/raw.parquet}
      orders: {table: lake/orders.parquet, key: id, dependsOn: raw}
`;

async function newShop(config = CONFIG) {
  const cwd = tempFolder({ 'driftline.yaml': config });
  const write = (name: string, query: string) => writeParquet(join(cwd, `lake/${name}.parquet`), query);
  await write('raw', orders(200));
  await write('orders', orders(200));
  return { cwd, write };
}

test('the demo names the planted fault, can be run again, and its next steps work', async () => {
  const cwd = tempFolder();
  const teams = tempFolder();
  const first = await driftline(['demo', '--json'], { cwd, env: { DRIFTLINE_SNAPSHOT_URL: teams } });
  expect(readdirSync(teams)).toEqual([]);
  expect(RunDiff.parse(first.json)).toMatchObject({ status: 'fail', sources: ['raw_orders', 'shipments'] });
  const { exit, stdout } = await driftline(['demo'], { cwd });
  expect(exit).toBe(0);
  expect(stdout).toContain('The cause is raw_orders: price_cents in the 400 new rows is about 99 times its usual size');
  expect(stdout).toContain(
    "The edit to the SQL of orders, replayed on this run's inputs: no effect on its 12,400 rows.",
  );
  expect(stdout).toContain('^ line 3 turned a left join into an inner one');
  const steps = [...stdout.matchAll(/^ {2}driftline (.*?) +#/gm)].map(([, command]) => command!.split(' '));
  const exits = [];
  for (const step of steps) exits.push((await driftline(step, { cwd: join(cwd, 'driftline-demo') })).exit);
  expect(exits).toEqual([0, 1, 1, 0]);
});

test('the demo leaves a folder of other files alone', async () => {
  const cwd = tempFolder({ 'mine/lake/keep.txt': 'mine' });
  expect((await driftline(['demo', 'mine'], { cwd })).exit).toBe(2);
  expect(readFileSync(join(cwd, 'mine/lake/keep.txt'), 'utf8')).toBe('mine');
});

test('check exits by the gravest finding and --fail-on, with colour only when asked', async () => {
  const shop = await newShop(`rules: {rowCount: {warn: 10%}}\n${CONFIG}`);
  expect((await driftline(['check', 'shop'], shop)).exit).toBe(0);
  await shop.write('orders', orders(250));
  const warned = await driftline(['check', 'shop', '--fail-on', 'warn', '--color'], shop);
  expect([warned.exit, warned.stdout.includes('\u001b[')]).toEqual([1, true]);
  expect((await driftline(['compare', 'shop/previous', 'shop/latest'], shop)).exit).toBe(0);
  await shop.write('orders', orders(250, 100));
  const failed = await driftline(['check'], shop);
  expect(failed.exit).toBe(1);
  expect(failed.stdout).toMatch(
    /^FAIL {2}shop\/\S+ {2}against shop\/\S+\nThe cause is orders: price in the 250 changed rows is about \d+ times its usual size/,
  );
});

test("a run's tables are found from its own folder", async () => {
  const shop = await newShop('');
  const run = { pipeline: 'shop', id: 'one', nodes: [{ name: 'orders', table: 'orders.parquet' }] };
  writeFileSync(join(shop.cwd, 'lake/run.json'), `\uFEFF${JSON.stringify(run, null, '\t')}`);
  const { exit, json } = await driftline(['check', '--run', 'lake/run.json', '--environment', 'prod', '--json'], shop);
  expect([exit, json.run, json.nodes[0].table.right.rows]).toEqual([0, { pipeline: 'shop', id: 'one' }, 200]);
  expect((await driftline(['runs', 'shop', '--environment', 'prod', '--json'], shop)).json.items).toMatchObject([
    { id: 'one' },
  ]);
});

test.each([
  ['missing', undefined, 'table_not_found'],
  ['corrupt', 'PAR1 not really', 'corrupt_file'],
])('a %s table is exit 2, said once, and the other nodes are still checked', async (_, content, code) => {
  const shop = await newShop();
  await driftline(['check'], shop);
  writeFileSync(join(shop.cwd, 'driftline.yaml'), CONFIG.replace('raw.parquet', 'bad.parquet'));
  if (content) writeFileSync(join(shop.cwd, 'lake/bad.parquet'), content);
  await shop.write('orders', orders(20));
  const { exit, stdout, stderr } = await driftline(['check'], shop);
  expect([exit, stderr, stdout.match(/^error {2}raw: .*lake\/bad\.parquet/gm)?.length]).toEqual([2, '', 1]);
  expect(stdout).not.toContain('.driftline');
  expect((await driftline(['check', '--json'], shop)).json).toMatchObject({
    status: 'error',
    nodes: [{ change: 'unknown', table: { error: { code } } }, { table: { rows: { removed: 180 } } }],
    findings: [{ rule: 'rowCount' }, { rule: 'tableUnreadable', node: 'raw' }],
  });
});

test.each([
  [
    CONFIG.replace('key:', 'keys:'),
    ['check'],
    'driftline.yaml:5:44: pipelines.shop.nodes.orders has no setting "keys". Did you mean "key"?',
  ],
  [
    CONFIG.replace('On: raw', 'On: rwa'),
    ['check'],
    'driftline.yaml:5:53: orders depends on "rwa", which is no node of shop. Did you mean "raw"?',
  ],
  [CONFIG, ['check', 'shpo'], 'driftline.yaml has no pipeline "shpo". Did you mean "shop"?'],
  [CONFIG, ['check', '--run', 'run.json'], 'Cannot read run.json: there is no such file. Check the path.'],
  [CONFIG, ['accept', 'shop/latest'], 'There is no run shop/latest in the environment "default".'],
  [CONFIG, ['runs', '--store', 'driftline.yaml'], 'Cannot open the history in '],
  [CONFIG, ['diff', 'a', 'b', '--rtol', 'x'], "option '--rtol <number>' argument 'x' is invalid. It must be a number"],
])('mistake %#: exit 2 and one line, or one JSON document', async (config, args, message) => {
  const cwd = tempFolder({ 'driftline.yaml': config });
  const { exit, json, stderr } = await driftline([...args, '--json'], { cwd });
  expect([exit, json.status, stderr]).toEqual([2, 'error', `error  ${json.error.message}\n`]);
  expect(json.error.message).toContain(message);
});

test('a database that is not there is named without its password', async () => {
  const env = { DRIFTLINE_DATABASE_URL: `postgres://me:hunter2@localhost/shop?host=${tempFolder()}` };
  const { exit, stderr } = await driftline(['runs'], { cwd: tempFolder(), env });
  expect([exit, stderr.includes('hunter2')]).toEqual([2, false]);
  expect(stderr).toContain('Cannot open the history at localhost/shop');
});

test('diff exits 0, 1 or 2', async () => {
  const shop = await newShop();
  await shop.write('other', orders(201));
  const diff = (right: string) =>
    driftline(['diff', 'lake/raw.parquet', `lake/${right}.parquet`, '--key', 'id', '--json'], shop);
  const results = [await diff('orders'), await diff('other'), await diff('nowhere')];
  expect(results.map(({ exit, json }) => `${exit} ${json.status}`)).toEqual(['0 identical', '1 different', '2 error']);
  expect(results[1]!.json).toMatchObject({ reportVersion: 1, tables: [{ rows: { added: 1, unchanged: 200 } }] });
});
