import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { parse } from 'csv-parse/sync';
import { marked } from 'marked';
import { diffDatasets, diffReport, exitCodeOfReport } from '#datasets';
import { Engine, exactPath, sql } from '#engine';
import { diffReportSchema, type DiffReport } from '#model';
import { driftline } from '../support/cli.js';
import { tempFolder } from '../support/folders.js';
import { projectRoot } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { orders } from '../support/project.js';

const dataPackage = (version: string) =>
  JSON.stringify({
    name: 'shop',
    version,
    resources: [{ name: 'orders', path: 'orders.parquet', schema: { primaryKey: 'id' } }],
  });

const cwd = tempFolder({
  'old/datapackage.json': dataPackage('1'),
  'new/datapackage.json': `\uFEFF${dataPackage('2')}`,
  'old/broken.parquet': 'PAR1',
  'old/notes.txt': 'no table',
  'old/people.csv': 'id,name\n1,Ann\n',
  'driftline.yaml': 'diff: {left: old, right: new, tables: {gold/days: {key: day}}}',
});
const [left, right] = [join(cwd, 'old'), join(cwd, 'new')];
const verdicts = ({ tables }: DiffReport) => tables.map(({ name, status }) => `${name} ${status}`);
const rowsOf = (path: string) =>
  Engine.with({}, (engine) => engine.rows(sql`from read_parquet(${exactPath(path)}) order by all`));

beforeAll(async () => {
  const tables = {
    'old/orders': orders(200),
    'new/orders': `select id, if(id = 4, 0.5, price) as price from (${orders(202)}) where id <> 7`,
    'new/broken': orders(1),
    'new/people': `select 1 as id, 'Ann' as name`,
    'old/gold/days/day=1/part': 'select 5 as n',
    'new/gold/days/day=1/part': 'select 5 as n, true as late',
    'old/dropped': orders(3),
    'new/fresh': orders(3),
  };
  for (const [path, query] of Object.entries(tables)) await writeParquet(join(cwd, `${path}.parquet`), query);
});

test('compares every table under two roots, and a broken one stops no other', async () => {
  const report = await diffDatasets(left, right);
  expect(verdicts(report)).toEqual([
    'broken error',
    'dropped leftOnly',
    'fresh rightOnly',
    'gold/days different',
    'orders different',
    'people identical',
  ]);
  expect(report).toMatchObject({
    status: 'error',
    right: { provenance: { name: 'shop', version: '2' } },
    totals: { added: 2, removed: 1, changed: 1 },
  });
  expect(report.tables[4]!.rows!.key).toEqual(['id']);
});

test.each([
  [{ table: ['people'] }, ['people identical'], 0],
  [{ table: ['people', 'dropped'] }, ['people identical', 'dropped leftOnly'], 1],
  [{ table: ['dropped'], rightTable: 'fresh' }, ['dropped identical'], 0],
  [{ table: ['orders', 'people'], maxCompareRows: 200 }, ['orders skipped', 'people identical'], 1],
  [{ table: ['people', 'orders'], maxCompareRows: 0, exclude: ['price'] }, ['people identical', 'orders different'], 1],
  [{ table: ['orders'], rules: true }, ['orders different'], 0],
  [{ table: ['gold/days'], rules: true, failOn: 'warn' as const }, ['gold/days different'], 1],
])('with %j', async (options, expected, exit) => {
  const report = await diffDatasets(left, right, options);
  expect([verdicts(report), exitCodeOfReport(report)]).toEqual([expected, exit]);
});

test.each([
  [right, { table: ['order'] }, 'There is no table "order"'],
  [right, { mask: ['nmae'] }, '"mask" names "nmae", which is no column of any table. Did you mean "name"?'],
  [right, { rightTable: 'fresh' }, 'Name that one with --table.'],
  [join(right, 'gold'), {}, 'no table in common'],
  [join(right, 'nowhere'), {}, 'is no folder or database of tables'],
  [
    tempFolder({ 'datapackage.json': '{"resources": [{"schema": {"primaryKey": 1}}]}' }),
    {},
    'datapackage.json: resources[0].schema',
  ],
])('mistake %# is an error of the report', async (root, options, message) => {
  const report = await diffDatasets(left, root, options);
  expect([exitCodeOfReport(report), report.error?.message]).toEqual([2, expect.stringContaining(message)]);
});

test("a lone file takes its key from the config, else from the package beside it, and a node's mask holds", async () => {
  const files = ['old/orders.parquet', 'new/orders.parquet'];
  expect((await diffReport(join(cwd, files[0]!), join(cwd, files[1]!))).tables[0]!.rows!.key).toEqual(['id']);
  writeFileSync(
    join(cwd, 'nodes.yaml'),
    'pipelines: {shop: {nodes: {o: {table: new/orders.parquet, key: [price, id], mask: id}}}}',
  );
  const { json } = await driftline(['diff', ...files, '--config', 'nodes.yaml', '--json'], { cwd });
  expect([json.tables[0].rows.key, json.tables[0].samples.removed[0].id]).toEqual([['price', 'id'], '***']);
});

test('the rules judge only the rows that the filter leaves, under their mapped names', async () => {
  const folder = tempFolder();
  const before = await writeParquet(join(folder, 'a.parquet'), `select id, price as cost from (${orders(400)})`);
  const after = await writeParquet(join(folder, 'b.parquet'), orders(200, 100));
  const { findings } = await diffReport(before, after, { rules: true, where: 'id < 200', map: { cost: 'price' } });
  expect(findings).toMatchObject([{ rule: 'columnMean', column: 'price', severity: 'fail' }]);
});

test('the roots may come from flags or the config, and each table gets one aligned line', async () => {
  const { exit, stdout } = await driftline(['diff'], { cwd });
  const lines = stdout.split('\n').filter((line) => /^\S+ +(verdict|identical|different)/.test(line));
  expect([exit, lines.length, new Set(lines.map((line) => line.length)).size]).toEqual([2, 4, 1]);
  expect(stdout).toMatch(/^orders +different +id +2 +\+0 ~0 -0 +200 +\+2 ~1 -1 +\+1% ~0.5% -0.5% /m);
  expect(stdout).toMatch(/^gold\/days +different +day /m);
  expect(stdout).toMatch(
    /^ERROR +1 table could not be compared: broken\n +2 tables differ: gold\/days and orders\n.*left: dropped\n.*right: fresh\n/,
  );
  for (const args of [
    ['people'],
    ['-l', 'new', '-r', 'old', 'people'],
    ['-l', 'old/people.csv', '-r', 'new/people.parquet'],
  ]) {
    expect(verdicts((await driftline(['diff', ...args, '--json'], { cwd })).json)).toEqual(['people identical']);
  }
});

test('-o writes the report and every differing row, and --from-report prints it again after a move', async () => {
  const first = await driftline(
    ['diff', '--table', 'orders', '--table', 'gold/days', '--table', 'people', '-o', 'out'],
    { cwd },
  );
  renameSync(join(cwd, 'out'), join(cwd, 'moved'));
  const again = await driftline(['diff', '--from-report', 'moved/report.json'], { cwd });
  expect([again.exit, again.stdout]).toEqual([1, first.stdout]);

  const report = JSON.parse(readFileSync(join(cwd, 'moved/report.json'), 'utf8'));
  expect(report).toMatchObject({
    left: { provenance: { version: '1' } },
    options: { table: ['orders', 'gold/days', 'people'] },
  });
  const { leftOnly, rightOnly } = report.tables[0].output;
  expect([leftOnly, await rowsOf(join(cwd, 'moved', leftOnly))]).toEqual([
    'orders_left_only.parquet',
    [
      { id: '4', price: 49 },
      { id: '7', price: 60 },
    ],
  ]);
  expect((await rowsOf(join(cwd, 'moved', rightOnly))).map(({ id }: any) => id)).toEqual(['4', '200', '201']);
  expect(existsSync(join(cwd, 'moved/gold%2Fdays_right_only.parquet'))).toBe(true);

  const schema = JSON.parse(readFileSync(join(projectRoot, 'schemas/diff-report.schema.json'), 'utf8'));
  expect(schema).toEqual(diffReportSchema());
  const validate = new Ajv2020({ validateFormats: false }).compile(schema);
  expect([validate(report), validate({ ...report, status: 'same' })]).toEqual([true, false]);

  await diffDatasets(left, right, { table: ['people'], output: join(cwd, 'moved') });
  expect(readdirSync(join(cwd, 'moved'))).toEqual(['report.json']);
  expect((await driftline(['diff', '--from-report', 'old/datapackage.json'], { cwd })).stderr).toContain(
    'is not a report',
  );
});

test('names and values stay text on the terminal, in Markdown and in CSV', async () => {
  const folder = tempFolder();
  const column = '<b>|`x`\u001b[31m';
  const texts = ['=1+1', '<img src=x>', '[a](http://b) @all', 'a|b\\|c\nd', '-5'];
  const table = (list: string[]) =>
    `select unnest(range(5)) as id, unnest([${list.map((text) => `'${text}'`).join()}]) as "${column}"`;
  await writeParquet(join(folder, 'a.parquet'), table(['*a*', 'b', 'c', 'd', 'e']));
  await writeParquet(join(folder, '@b #[1].parquet'), table(texts));
  const print = async (format: string) =>
    (await driftline(['diff', 'a.parquet', '@b #[1].parquet', '--key', 'id', '--format', format], { cwd: folder }))
      .stdout;

  expect(await print('text')).toMatch(/^[^\p{Cc}]*(\n[^\p{Cc}]*)*$/u);
  const html = marked.parse(await print('markdown'), { async: false });
  const tags = new Set([...html.matchAll(/<(\w+)/g)].map(([, tag]) => tag));
  expect([...tags].sort((a, b) => a!.localeCompare(b!)).join(' ')).toBe(
    'code details h3 li p summary table tbody td th thead tr ul',
  );
  expect(html).toContain('<td><code>"a&#124;b&#92;&#92;&#124;c&#92;nd"</code></td>');
  const lines: any[] = parse(await print('summary-csv'), { columns: true });
  expect(lines[0]).toMatchObject({ table: "'@b #[1]", record: 'table', status: 'different', changed: '5' });
  const rows: any[] = parse(await print('csv'), { columns: true });
  expect(rows.map((row) => row[`after.${column}`])).toEqual(["'=1+1", ...texts.slice(1)]);
});
