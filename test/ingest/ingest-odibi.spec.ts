import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { checkDescribedRun } from '#pipeline';
import { defaultConfig, loadConfig } from '#config';
import { readRuns } from '#ingest';
import { readOdibiRuns } from '../../libs/ingest/src/odibi/read-odibi.js';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { newProject } from '../support/project.js';

const corpus = (...parts: string[]) => shared('corpus/runs/odibi', ...parts);
const scenarios = existsSync(corpus()) ? readdirSync(corpus()).filter((name) => name !== 'README.md') : [];
const expectedOf = (name: string) => JSON.parse(readFileSync(corpus(name, 'expected.json'), 'utf8'));
const read = async (path: string) =>
  readRuns(path, await loadConfig(join(tempFolder({ 'driftline.yaml': '{}' }), 'driftline.yaml')));

async function check(...paths: string[]) {
  const context = await (await newProject('')).context();
  const reports = [];
  for (const path of paths) for (const run of await read(path)) reports.push(await checkDescribedRun(context, run));
  return reports;
}

describeShared('Odibi scenarios', () => {
  test.each(scenarios)('%s', async (scenario) => {
    const { baseline, run, note: _, ...expected } = expectedOf(scenario);
    const report = (await check(corpus(scenario, baseline), corpus(scenario, run)))[1]!;
    const named = (change: string) => report.nodes.filter((node) => node.change === change).map(({ name }) => name);
    expect({
      sources: report.sources.toSorted(),
      impacted: report.impacted.toSorted(),
      added: named('added').sort(),
      removed: named('removed').sort(),
      notRun: named('skipped').sort(),
      rankedFirst: report.sources[0],
    }).toEqual({ notRun: [], rankedFirst: expected.sources[0], ...expected });
  });

  test.each([
    ['sql-change', 'orders', ['sql']],
    ['config-change', 'customers', ['config']],
  ])('in %s, one edit is one cause', async (scenario, name, causes) => {
    const report = (await check(corpus(scenario, 'run/meta/stories')))[1]!;
    expect(report.nodes.find((node) => node.name === name)!.causes).toEqual(causes);
  });

  test('a folder imports the history, and its stories are the same runs alone', async () => {
    const { baseline, run } = expectedOf('sql-change');
    const stories = corpus('sql-change/run/meta/stories');
    const runs = await read(relative(process.cwd(), stories));
    const orders = runs.map((each) => each.run.nodes.find(({ name }) => name === 'orders')!);
    expect(runs.map(({ superseded }) => superseded)).toEqual([true, false]);
    expect(orders.map(({ version }) => version)).toEqual([0, 1]);
    expect(orders[0]!.table).toBe(corpus('sql-change/run/lake/silver/orders'));

    const alone = [baseline.replace('baseline', 'run'), run].map((path) => corpus('sql-change', path));
    expect((await Promise.all(alone.map(read))).flat()).toEqual(runs);
    expect(await read(join(stories, 'shop'))).toEqual(runs);
    expect(await read(join(stories, 'shop/2026-12-25'))).toEqual(runs);
    const reports = await check(stories, alone[1]!);
    expect(reports.map(({ sources }) => sources)).toEqual([[], ['orders'], ['orders']]);
  });

  test('a failed node has its cause and no logic', async () => {
    const [described] = await read(corpus('failed-node', expectedOf('failed-node').run));
    const { error, sql, config, transformations } = described!.run.nodes.find(({ name }) => name === 'revenue')!;
    expect(error).toMatch(/^Binder Error/);
    expect(error).not.toContain('Suggestions');
    expect([sql, config, transformations]).toEqual([undefined, undefined, undefined]);
  });
});

const STORY = 'meta/stories/shop/2026-10-25/run_02-30-00.json';
const LAKE = 'connections: {lake: {type: local, base_path: .}}\n';
const pipeline = (node: string) => `pipelines:\n- pipeline: shop\n  owner: ana\n  nodes:\n  - name: t\n    ${node}\n`;

function story(node: object, fields: object = {}) {
  return JSON.stringify({
    pipeline_name: 'shop',
    run_id: '20261025_023000',
    started_at: '2026-10-25T00:30:00+00:00',
    completed_at: '2026-10-25T00:30:01+00:00',
    nodes: [{ node_name: 't', status: 'success', ...node }],
    ...fields,
  });
}

async function nodeOf(files: Record<string, string>, node: object) {
  const folder = tempFolder({ [STORY]: story(node), ...files });
  const [described] = await read(join(folder, STORY));
  return JSON.parse(JSON.stringify(described!.run.nodes[0]).replaceAll(folder, '~'));
}

const sqlNode = (sql: string) => ({ executed_sql: [sql], config_snapshot: { transform: { steps: [{ sql }] } } });
const write = (connection: string, fields: object = {}) => ({
  write: { connection, format: 'parquet', path: 't.parquet', ...fields },
});

test.each([
  ['a key', write('lake', { options: { keys: ['id'] } }), { table: '~/t.parquet', key: ['id'] }],
  ['a variable', write('set'), { table: '~/meta/t.parquet' }],
  ['an unset variable', write('unset'), { relation: 'unset/t.parquet', table: '~/${ODIBI_TEST_UNSET}/t.parquet' }],
  ['another machine', write('gone'), { relation: '~/gone/t.parquet' }],
  ['a warehouse', write('dw', { format: 'sql', path: null, table: 'dbo.t' }), { relation: 'dw.dbo.t' }],
  ['another format', write('lake', { format: 'avro', path: 't.avro' }), { relation: '~/t.avro' }],
  ['Google', write('lake', { path: 'gs://b/t' }), { table: 'gs://b/t' }],
  ['Azure', write('adls', { format: 'avro', path: 't' }), { relation: 'abfss://c@a.dfs.core.windows.net/p/t' }],
  [
    'merge',
    { transformer: 'merge', params: { target: 'lake.t.parquet', keys: ['id'] } },
    { table: '~/t.parquet', key: ['id'] },
  ],
  [
    'scd2',
    { transform: { steps: [{ function: 'scd2', params: { connection: 'lake', path: 't', keys: ['id'] } }] } },
    { table: '~/t', key: ['id', 'valid_from'] },
  ],
])('an output with %s', async (_, config_snapshot, expected) => {
  const files = {
    '.env': 'ODIBI_TEST_LAKE=./meta',
    'odibi.yaml': 'imports: [conf/connections.yaml]',
    'conf/connections.yaml': `connections:
      lake: {base_path: .}
      set: {base_path: \${ODIBI_TEST_LAKE}}
      unset: {base_path: \${ODIBI_TEST_UNSET}/lake}
      gone: {base_path: gone}
      dw: {type: sql_server}
      adls: {type: azure_blob, account_name: a, container: c, path_prefix: p}`,
  };
  const { table, relation, key } = await nodeOf(files, { config_snapshot });
  expect({ table, relation, key }).toEqual(expected);
});

test('a table whose variable is not set is an error that names it, unless the config gives the table', async () => {
  const folder = tempFolder({
    [STORY]: story({ config_snapshot: write('lake') }),
    'odibi.yaml': 'connections: {lake: {base_path: "${ODIBI_TEST_UNSET}"}}',
    'driftline.yaml': 'pipelines: {shop: {nodes: {t: {table: t.csv}}}}',
  });
  const [report] = await check(join(folder, STORY));
  expect(report!.status).not.toBe('ok');
  expect(JSON.stringify(report)).toMatch(/variable ODIBI_TEST_UNSET/);
  const [described] = await readRuns(join(folder, STORY), await loadConfig(join(folder, 'driftline.yaml')));
  expect(described!.run.nodes[0]!.table).toBeUndefined();
});

test('the environment is the one whose stories folder holds the story', async () => {
  const yaml = `
connections: {lake: {base_path: dev}, meta: {base_path: dev}}
story: {connection: meta, path: stories}
environments: {prod: {connections: {lake: {base_path: .}, meta: {base_path: meta}}}}`;
  expect((await nodeOf({ 'odibi.yaml': yaml }, { config_snapshot: write('lake') })).table).toBe('~/t.parquet');
});

test.each([
  ['as it ran', "select 1 where k = 'hunter2' and d > '20261024' and n = 5"],
  ['edited since', "select 2, 3 where k = 'hunter2' and d > '20261024' and n = 5"],
])('placeholders are put back into SQL that is %s', async (_, sql) => {
  const written = "where k = '${KEY}' and d > '${date:-1d:%Y%m%d}' and n = ";
  const yaml = `${LAKE}vars: {n: 5}\n${pipeline(`transform: {steps: [{sql: "select 1 ${written}\${vars.n}"}]}`)}`;
  const node = await nodeOf({ 'odibi.yaml': yaml }, sqlNode(sql));
  expect(node.sql).toBe(`${sql.slice(0, sql.indexOf('where'))}${written}5`);
  expect(node.config).toEqual({ transform: { steps: ['sql'] } });
});

test('placeholders are put back into the config and an error', async () => {
  const files = { '.env': 'PIN=hunter2', 'odibi.yaml': LAKE + pipeline('params: {pin: ${PIN}, limit: ${LIMIT}}') };
  const node = await nodeOf(files, { config_snapshot: { params: { pin: 'hunter2', limit: 7 } } });
  expect(node).toMatchObject({ owner: 'ana', config: { params: { pin: '${PIN}', limit: '${LIMIT}' } } });
  expect((await nodeOf(files, { status: 'failed', error_message: 'hunter2 refused' })).error).toBe('${PIN} refused');
});

test('generated SQL and sample rows are not kept, and NaN in a text is', async () => {
  const text = story({
    executed_sql: ['SELECT a, b FROM df', "select ': NaN,'"],
    transformation_stack: ['clean_text', "select ': NaN,'"],
    config_snapshot: { transform: { steps: [{ function: 'clean_text' }, "select ': NaN,'"] } },
    sample_data: [{ name: 'Ada', a: 'BARE' }],
  }).replace('"BARE"', '[NaN, -Infinity]');
  const node = await nodeOf({ [STORY]: text }, {});
  expect(node).toMatchObject({ sql: "select ': NaN,'", transformations: ['clean_text'] });
  expect(JSON.stringify(node)).not.toContain('Ada');
});

test('two stories of one local second are two runs, in the order of their start', async () => {
  const later = story({}, { started_at: '2026-10-25T01:30:00+00:00', git_info: { commit: 'abc1234' } });
  const runs = (await read(tempFolder({ 'a/run_02-30-00.json': later, 'b/run_02-30-00.json': story({}) }))).map(
    ({ run }) => run,
  );
  expect(runs.map(({ commit }) => commit)).toEqual([undefined, 'abc1234']);
  expect(runs[0]!.id).not.toBe(runs[1]!.id);
});

test.each([
  [{ [STORY]: story({}).slice(0, 80) }, /run_02-30-00.json is cut short/],
  [{ [STORY]: story({}, { started_at: 'soon' }) }, /started_at/],
  [{ 'odibi.yaml': 'imports: [odibi.yaml]' }, /imports itself/],
  [{ 'odibi.yaml': 'connections: {' }, /Cannot read the Odibi project .*odibi.yaml/],
])('broken input %# is refused by name', async (files, message) => {
  await expect(nodeOf(files, {})).rejects.toThrow(message);
});

test.each(['.', 'missing', 'run.json', 'run_results.json', 'lineage'])('%s is not taken for a story', async (path) => {
  const folder = tempFolder({
    'run.json': '{"pipeline": "shop"}',
    'run_results.json': '{',
    'lineage/2026-12-25/run_12-20-38.json': '{"generated_at": "", "nodes": []}',
  });
  expect(await readOdibiRuns(join(folder, path), defaultConfig())).toBeUndefined();
});

test('a project folder or its YAML stands for its stories, and says so when it has none', async () => {
  const yaml = `${LAKE}story: {connection: lake, path: var/meta/stories}`;
  const folder = tempFolder({ 'odibi.yaml': yaml, [`var/${STORY}`]: story({}) });
  const runs = await read(join(folder, 'var/meta/stories'));
  expect([await read(folder), await read(join(folder, 'odibi.yaml'))]).toEqual([runs, runs]);
  await expect(read(tempFolder({ 'odibi.yaml': yaml }))).rejects.toThrow(/has no stories in .*stories.*Run it first/);
  await expect(read(tempFolder())).rejects.toThrow(/holds no Odibi project or stories, no dbt project/);
});
