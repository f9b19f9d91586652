import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readRuns } from '#ingest';
import { checkDescribedRun } from '#pipeline';
import { oneQueryOf } from '../../libs/ingest/src/odibi/one-query.js';
import { writeParquet } from '../support/parquet.js';
import { newProject, orders } from '../support/project.js';

/** A step as the YAML has it, and the statement that Odibi ran for it. */
type Step = [written: { sql?: string; function?: string; params?: object }, ran: string];

const query = (sql: string): Step => [{ sql }, sql];
const filter = (condition: string): Step => [
  { function: 'filter_rows', params: { condition } },
  `SELECT * FROM df WHERE ${condition}`,
];
const derive = (tax: string): Step => [
  { function: 'derive_columns', params: { derivations: { tax } } },
  `SELECT *, ${tax} AS tax FROM df`,
];

const storyNode = (name: string, steps: Step[], config: object = {}) => ({
  node_name: name,
  status: 'success' as const,
  executed_sql: steps.map(([, ran]) => ran),
  transformation_stack: steps.map(([written]) => written.function ?? null),
  config_snapshot: {
    write: { connection: 'lake', format: 'parquet', path: `${name}.parquet` },
    transform: { steps: steps.map(([written]) => written) },
    ...config,
  },
});

/** Each call is a day's run, in which `steps` make `orders` of `raw`, and `table` is what they give. */
async function newShop() {
  const { folder, context } = await newProject('');
  writeFileSync(join(folder, 'odibi.yaml'), 'connections: {lake: {base_path: .}}');
  await writeParquet(join(folder, 'raw.parquet'), orders(200));
  await writeParquet(join(folder, 'other.parquet'), orders(3));
  let day = 0;
  return async (steps: Step[], table: string, { inputs = ['raw'], isJoined = true } = {}) => {
    const at = `2026-01-0${++day}T02:00:00+00:00`;
    const nodes = [storyNode('raw', []), storyNode('other', []), storyNode('orders', steps, { depends_on: inputs })];
    const file = join(folder, `stories/shop/2026-01-0${day}/run_02-00-00.json`);
    mkdirSync(dirname(file), { recursive: true });
    const story = { pipeline_name: 'shop', run_id: String(day), started_at: at, completed_at: at, nodes };
    writeFileSync(file, JSON.stringify(story));
    await writeParquet(join(folder, 'orders.parquet'), `with raw as (${orders(200)}) ${table}`);
    const [described] = await readRuns(file, (await context()).config);
    if (!isJoined) delete described!.run.nodes[2]!.executedSql;
    return checkDescribedRun(await context(), described!);
  };
}

test('an edit to a later SQL step is proved at its line', async () => {
  const run = await newShop();
  const first = query('SELECT id, price\nFROM df -- all of them');
  await run([first, query('SELECT * FROM df WHERE id >= 0;')], 'from raw');
  const { summary } = await run(
    [first, query('SELECT * FROM df WHERE id >= 0 AND price > 10;')],
    'from raw where price > 10',
  );
  expect(summary).toContain('line 4 added the filter price > 10, which drops 20 of 200 rows');
});

test.each([[['raw']], [['raw', 'other']]])(
  'a filter that moves into a function is cleared, with the inputs %j',
  async (inputs) => {
    const run = await newShop();
    const table = 'from raw where price > 10';
    await run([query('SELECT * FROM df WHERE price > 10')], table, { inputs });
    const last = query('-- Nothing more.\nWITH kept AS (SELECT * FROM df) SELECT * FROM kept');
    const { status, summary } = await run([filter('10 < price'), last], table, { inputs });
    expect(status).toBe('ok');
    expect(summary).toContain('A replay shows that the edit of orders changed nothing');
  },
);

test.each([
  ['alone', []],
  ['after SQL', [query('SELECT * FROM df')]],
])('an edit to a function %s is proved, and names no line', async (_, before) => {
  const run = await newShop();
  await run([...before, derive('price / 5')], 'select *, price / 5 as tax from raw');
  const { summary } = await run([...before, derive('id / 7')], 'select *, id / 7 as tax from raw');
  expect(summary).toContain('its config changed, which changes tax in');
});

test('what a function does is not laid to an edit of the SQL, where the baseline has the SQL alone', async () => {
  const run = await newShop();
  const table = 'from raw where price > 10';
  await run([query('SELECT * FROM df'), filter('price > 10')], table, { isJoined: false });
  const report = await run([query('SELECT id, price FROM df'), filter('price > 10')], table);
  expect(report.status).toBe('ok');
  expect(report.summary).not.toContain('drops');
});

test.each<[string, Step[], object]>([
  ['one SQL step', [query('SELECT 1')], {}],
  ['a step that ran no SQL', [filter('a')], { transformer: 'dimension' }],
  ['a query of a database', [filter('a')], { read: { query: 'SELECT TOP 1 a FROM t' } }],
  ['a hook', [filter('a')], { pre_sql: ['SET x = 1'] }],
  ['a variable in a function', [[filter("pin = '${PIN}'")[0], "SELECT * FROM df WHERE pin = 'hunter2'"]], {}],
])('steps are not joined with %s', (_, steps, config) => {
  const node = storyNode('t', steps, config);
  expect(oneQueryOf(node, node.config_snapshot)).toBeUndefined();
});

test('a variable in a SQL step stays a placeholder', () => {
  const node = storyNode('t', [[{ sql: "SELECT '${PIN}' AS a" }, "SELECT 'hunter2' AS a"], filter('a')]);
  expect(oneQueryOf(node, node.config_snapshot)).toBe(
    "WITH df AS (\nSELECT '${PIN}' AS a\n)\nSELECT * FROM df WHERE a",
  );
});
