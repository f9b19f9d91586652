import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { checkDescribedRun } from '#pipeline';
import { defaultConfig, loadConfig } from '#config';
import { connectHistory } from '#history';
import { readRuns } from '#ingest';
import { readOpenLineage } from '../../libs/ingest/src/openlineage/read-events.js';
import { tempFolder } from '../support/folders.js';
import { dagRun, lineageEvent as event } from '../support/lineage-events.js';
import { describeShared, shared } from '../support/needs.js';

describeShared('the OpenLineage samples', () => {
  const corpus = shared('corpus/runs/openlineage');
  test.each(readdirSync(corpus).filter((name) => !name.endsWith('.md')))('%s', async (sample) => {
    const expected = JSON.parse(readFileSync(join(corpus, sample, 'expected.json'), 'utf8'));
    const config = defaultConfig();
    const described = await readRuns(join(corpus, sample, expected.run), config);
    expect(
      described.map(({ run }) => ({
        ...run,
        nodes: run.nodes.toSorted((a, b) => (a.name < b.name ? -1 : 1)),
        edges: run.nodes.flatMap(({ name, dependsOn = [] }) => dependsOn.map((input) => [input, name])).sort(byText),
      })),
    ).toMatchObject(
      expected.runs.map((run: any) => ({
        ...run,
        nodes: run.nodes.map((node: any) => ({ ...node, status: node.status ?? 'skipped' })),
      })),
    );
    const history = await connectHistory({ store: tempFolder(), databaseUrl: '' });
    try {
      for (const one of described) {
        const { findings } = await checkDescribedRun({ history, config }, one);
        const failed = one.run.nodes.filter(({ status }) => status === 'failed').map(({ name }) => name);
        expect(findings.filter(({ severity }) => severity === 'fail').map(({ node }) => node)).toEqual(failed);
      }
    } finally {
      await history.close();
    }
  });
});

const byText = (a: string[], b: string[]) => (String(a) < String(b) ? -1 : 1);

async function runsOf(events: object[], files: Record<string, string> = {}) {
  const folder = tempFolder({ 'events.json': JSON.stringify(events), 'driftline.yaml': '{}', ...files });
  return readRuns(join(folder, 'events.json'), await loadConfig(join(folder, 'driftline.yaml')));
}

test('a failed job with no output is a node, until and when it recovers', async () => {
  const runs = await runsOf([
    event('FAIL', 1, 'audit#1', { parent: 'shop#1', error: 'no rows' }),
    event('FAIL', 2, 'shop#1'),
    event('COMPLETE', 3, 'audit#2', { parent: 'shop#2' }),
  ]);
  expect(runs).toMatchObject([
    { superseded: true, run: { id: 'shop#1', nodes: [{ name: 'audit', status: 'failed', error: 'no rows' }] } },
    { run: { pipeline: 'shop', id: 'shop#2', nodes: [{ name: 'audit', status: 'success' }] } },
  ]);
  expect(runs[1]!.superseded).toBeUndefined();
});

test('the last attempt counts, and a merge does not depend on its target', async () => {
  const merge = { parent: 'shop#1', inputs: ['a', 'b'], outputs: ['b'], sql: 'merge into b' };
  const [described] = await runsOf([
    event('COMPLETE', 5, 'load#2', merge),
    event('FAIL', 1, 'load#1', merge),
    event('START', 2, 'load#2', merge),
  ]);
  expect(described!.run.nodes).toMatchObject([
    { name: 'file:a', status: 'skipped' },
    { name: 'file:b', status: 'success', dependsOn: ['file:a'], sql: 'merge into b', durationMs: 3000 },
  ]);
});

test('tables are found on disk, through dated paths and through catalog names', async () => {
  const symlinks = { identifiers: [{ namespace: 'hive://meta', name: 'shop.people' }] };
  const locations = [
    { match: 'file:out/*', table: 'out/*', name: 'daily' },
    { match: 'hive://meta/shop.*', table: '*.csv' },
  ];
  const inputs = ['a.csv', 'a.txt', { namespace: 'hdfs://me:hunter2@nn', name: '/p', facets: { symlinks } }];
  const [described] = await runsOf([event('COMPLETE', 1, 'shop#1', { inputs, outputs: ['out/2026-12-01'] })], {
    'driftline.yaml': JSON.stringify({ locations }),
    'a.csv': 'id\n1\n',
    'a.txt': 'hello',
  });
  expect(described!.run.nodes).toMatchObject([
    { name: 'file:a.csv', status: 'success', table: join(described!.baseFolder, 'a.csv') },
    { name: 'file:a.txt', status: 'skipped', table: undefined },
    { name: 'hdfs://nn/p', status: 'success', relation: 'hive://meta/shop.people' },
    { name: 'daily', relation: 'file:out/2026-12-01' },
  ]);
});

test('a broken line is named, and other files are left to other formats', async () => {
  const line = JSON.stringify(event('START', 1, 'shop#1'));
  const folder = tempFolder({ 'cut.jsonl': `${line}\n${line.slice(0, 20)}`, 'other/run.json': '{"pipeline":"a"}' });
  await expect(readRuns(join(folder, 'cut.jsonl'), defaultConfig())).rejects.toThrow('cut.jsonl:2 is not JSON');
  for (const path of ['other', 'other/run.json', 'missing'])
    expect(await readOpenLineage(join(folder, path), defaultConfig())).toBeUndefined();
});

test.each([
  ['START FAIL COMPLETE', 'failed'],
  ['START ABORT RUNNING COMPLETE', 'failed'],
  ['START COMPLETE FAIL', 'failed'],
  ['START FAIL START COMPLETE', 'success'],
])('a job that sends %s has %s', async (types, status) => {
  const [described] = await runsOf(types.split(' ').map((type, at) => event(type, at, 'app#1', { outputs: ['t'] })));
  expect(described!.run.nodes).toMatchObject([{ name: 'file:t', status }]);
});

const at = (version?: number | string) => [
  { namespace: 'dbfs', name: '/t', facets: { version: { datasetVersion: version } } },
];
const write = (type: string, second: number, id: string, version?: number | string) =>
  event(type, second, id, { parent: 'app#1', outputs: at(version) });

test.each([
  ['the last writer', [write('COMPLETE', 1, 'a#1', 4), write('COMPLETE', 2, 'b#1', 5)], 5],
  ['no earlier writer', [write('COMPLETE', 1, 'a#1', 4), write('COMPLETE', 2, 'b#1')], undefined],
  ['a snapshot id, whole', [write('COMPLETE', 1, 'a#1', '8535671378103493446')], '8535671378103493446'],
  ['no id that was rounded', [write('COMPLETE', 1, 'a#1', 2 ** 60)], undefined],
  ['no start', [write('START', 1, 'a#1', 4), write('COMPLETE', 2, 'a#1')], undefined],
  ['an end that is repeated', [write('COMPLETE', 1, 'a#1', 4), write('COMPLETE', 2, 'a#1')], 4],
])('the version comes from %s', async (_, events, version) => {
  expect((await runsOf(events))[0]!.run.nodes.map((node) => node.version)).toEqual([version]);
});

test('a DAG that another triggers is a pipeline of its own', async () => {
  const triggered = dagRun('down#1', 10, ['b'], { parent: 'load#up#1', root: 'up#1' });
  const runs = await runsOf([...dagRun('up#1', 0, ['a']), ...triggered]);
  expect(runs.map(({ run }) => [run.pipeline, run.id, run.nodes.map(({ name }) => name)])).toEqual([
    ['up', 'up#1', ['file:a']],
    ['down', 'down#1', ['file:b']],
  ]);
});

describe('assertions', () => {
  const assertions = [
    { assertion: 'unique', column: 'id', success: false },
    { assertion: 'not_null', name: 'has_day', column: 'day', success: false, severity: 'WARN' },
    { expectationType: 'row_count', column: null, success: true },
    { assertion: 'unreadable' },
  ];
  const tests = [
    { name: 'unique', column: 'id', status: 'failed' },
    { name: 'has_day', column: 'day', status: 'warned' },
    { name: 'row_count', status: 'passed' },
  ];

  test.each([
    ['COMPLETE', { inputFacets: { dataQualityAssertions: { assertions } } }],
    ['FAIL', { facets: { dataQualityAssertions: { assertions } } }],
    ['COMPLETE', { facets: { greatExpectations_assertions: { assertions } } }],
  ])('are the tests of their dataset, and no failure of a job that ends with %s (%#)', async (type, facets) => {
    const [described] = await runsOf([
      event(type, 1, 'test#1', { inputs: [{ namespace: 'db', name: 't', ...facets }] }),
    ]);
    expect(described!.run.nodes).toMatchObject([{ name: 'db:t', tests }]);
  });

  test.each([
    [['t'], 'file:t'],
    [[], 'audit'],
  ])("of a run's own that reads %j are those of %s", async (inputs, name) => {
    const sent = [
      { name: 'orphans', status: 'fail' },
      { name: 'later', status: 'skip' },
    ];
    const [described] = await runsOf([event('COMPLETE', 1, 'audit#1', { inputs, tests: sent })]);
    expect(described!.run.nodes).toMatchObject([{ name, tests: [{ name: 'orphans', status: 'failed' }] }]);
  });
});

test("a job's success does not retry the failure of its namesake in another namespace", async () => {
  const [described] = await runsOf([
    event('START', 0, 'shop#1'),
    event('FAIL', 1, 'audit#1', { parent: 'shop#1', namespace: 'spark://me:hunter2@eu' }),
    event('COMPLETE', 2, 'audit#2', { parent: 'shop#1' }),
  ]);
  expect(described!.run.nodes).toMatchObject([{ name: 'audit@spark_eu', status: 'failed' }]);
});
