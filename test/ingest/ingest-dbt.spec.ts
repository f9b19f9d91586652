import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { checkDescribedRun } from '#pipeline';
import { loadConfig } from '#config';
import { connectHistory } from '#history';
import { readRuns } from '#ingest';
import { readDbtRuns } from '../../libs/ingest/src/dbt/read-dbt.js';
import { writeDuckdb } from '../support/duckdb.js';
import { tempFolder } from '../support/folders.js';
import { describeShared, shared } from '../support/needs.js';
import { findingsOf } from '../support/project.js';

const configOf = (settings: object = {}) =>
  loadConfig(join(tempFolder({ 'driftline.yaml': stringify(settings) }), 'driftline.yaml'));
const read = async (path: string, settings?: object) => (await readRuns(path, await configOf(settings)))[0]!.run;
const nodesOf = async (path: string, settings?: object) =>
  Object.fromEntries((await read(path, settings)).nodes.map((node) => [node.name.split('.').at(-1), node]));

async function check(store: string, path: string) {
  const config = await configOf();
  const history = await connectHistory({ store, databaseUrl: '' });
  try {
    return await checkDescribedRun({ history, config }, (await readRuns(path, config))[0]!);
  } finally {
    await history.close();
  }
}

describeShared('dbt samples', () => {
  const sample = (...parts: string[]) => shared('corpus/runs/dbt', ...parts);
  const expectedOf = (name: string) => JSON.parse(readFileSync(sample(name, 'expected.json'), 'utf8'));

  test('each gives its nodes, statuses and edges', async () => {
    const names = readdirSync(sample()).filter((name) => !name.endsWith('.md'));
    expect(names.length).toBeGreaterThan(5);
    for (const name of names) {
      const expected = expectedOf(name);
      const run = await read(sample(name, expected.run));
      expect(run).toMatchObject(expected.id ? { id: expected.id } : { pipeline: 'jaffle_shop' });
      expect(Object.fromEntries(run.nodes.map((node) => [node.name, node.status]))).toEqual(
        Object.fromEntries(expected.nodes.map((node: any) => [node.name, node.status ?? 'skipped'])),
      );
      const edges = run.nodes.flatMap((node) => node.dependsOn!.map((input) => `${input},${node.name}`));
      expect(edges.toSorted()).toEqual(expected.edges.map(String).toSorted());
    }
  });

  test('an old manifest gives the project, the start, the SQL and the error', async () => {
    const run = await read(sample('failed-model/target'));
    expect(run.pipeline).toBe('dbt_bigquery_test');
    expect(run.startedAt).toMatch(/^2021-07-28T12:09:4/);
    expect(run.nodes.find(({ status }) => status === 'failed')).toMatchObject({
      sql: expect.stringContaining('bork'),
      error: expect.stringContaining('Syntax error'),
      durationMs: 820,
    });
  });

  test('prod and dev differ only where the logic does', async () => {
    const { logicChanged, added: listed, removed } = expectedOf('prod-and-dev');
    // The sample lists its sources as added, though the baseline defines and reads them too.
    const { sources } = JSON.parse(readFileSync(sample('prod-and-dev/baseline/manifest.json'), 'utf8'));
    const added = listed.filter((name: string) => !(name in sources));
    const store = tempFolder();
    await check(store, sample('prod-and-dev/baseline'));
    const report = await check(store, sample('prod-and-dev/run'));
    const names = (keep: (node: (typeof report.nodes)[number]) => boolean) =>
      report.nodes
        .filter(keep)
        .map(({ name }) => name)
        .toSorted();
    expect({
      logicChanged: names(({ logic }) => logic.length > 0),
      added: names(({ change }) => change === 'added'),
      removed: names(({ change }) => change === 'removed'),
    }).toEqual({ logicChanged, added, removed });
    expect(await check(store, sample('prod-and-dev/run'))).toEqual({ ...report, stored: true });
  });
});

function resource(type: string, name: string, fields: object = {}, inputs: string[] = []) {
  const place = { database: 'shop', schema: 'main' };
  return {
    unique_id: `${type}.shop.${name}`,
    resource_type: type,
    name,
    ...place,
    depends_on: { nodes: inputs },
    ...fields,
  };
}
const model = (name: string, fields: object = {}, inputs: string[] = []) =>
  resource('model', name, { raw_code: 'select 1', config: { materialized: 'table' }, ...fields }, inputs);

const PROFILE = { shop: { target: 'dev', outputs: { dev: { type: 'duckdb', path: 'shop.duckdb' } } } };
const newProject = (files: Record<string, string> = {}) =>
  tempFolder({
    'dbt_project.yml': 'name: shop\nprofile: shop',
    'profiles.yml': stringify(PROFILE),
    'target/manifest.json': '',
    ...files,
  });

/** Writes the artefacts of an invocation in which each model succeeded, unless `results` says what happened. */
function invoke(folder: string, resources: any[], { day = 1, args = {}, results, macros, metadata: more }: any = {}) {
  const metadata = {
    dbt_schema_version: 'https://schemas.getdbt.com/dbt/manifest/v12.json',
    generated_at: `2026-03-0${day}T02:00:10.123456Z`,
    invocation_id: `invocation-${day}`,
    project_name: 'shop',
    adapter_type: 'duckdb',
    ...more,
  };
  const byId = (keep: (type: string) => boolean) =>
    Object.fromEntries(resources.filter((node) => keep(node.resource_type)).map((node) => [node.unique_id, node]));
  const manifest = {
    metadata,
    macros,
    nodes: byId((type) => type !== 'source'),
    sources: byId((type) => type === 'source'),
  };
  results ??= Object.keys(byId((type) => type === 'model')).map((unique_id) => ({ unique_id, status: 'success' }));
  const ran = { metadata, elapsed_time: 10, args: { which: 'build', profiles_dir: '.', ...args }, results };
  writeFileSync(join(folder, 'target/manifest.json'), JSON.stringify(manifest));
  writeFileSync(join(folder, 'target/run_results.json'), JSON.stringify(ran));
  return folder;
}

describe('dbt artefacts', () => {
  test('the project, its target folder and either file are one run', async () => {
    const env = { GIT_SHA: 'abc1234', TEAM: 'data' };
    const folder = invoke(newProject(), [model('orders')], { metadata: { env } });
    const run = await read(folder);
    expect(run).toMatchObject({ id: 'invocation-1', startedAt: '2026-03-01T02:00:00.123Z', commit: 'abc1234' });
    for (const path of ['target', 'target/manifest.json', 'target/run_results.json']) {
      expect(await read(join(folder, path))).toEqual(run);
    }
  });

  test.each(['.', 'manifest.json', 'run.json', 'missing'])('%s of another tool is left alone', async (path) => {
    const folder = tempFolder({ 'manifest.json': '{"name": "app"', 'run.json': '{}' });
    expect(await readDbtRuns(join(folder, path), await configOf())).toBeUndefined();
  });

  test.each([
    [
      'run_results.json',
      '{"metadata": {"dbt_schema_version": "", "invocation_id": "other"}, "results": []}',
      /invocation-1 and run_results.json from other/,
    ],
    ['manifest.json', '{"metadata": {"dbt_schema_version": "', /Cannot read .*manifest.json.*Let dbt finish/],
    ['manifest.json', '{}', /no dbt manifest.json in .*Run dbt first/],
  ])('a bad %s is refused: %s', async (file, text, message) => {
    const folder = invoke(newProject(), [model('orders')]);
    writeFileSync(join(folder, 'target', file), text);
    await expect(read(folder)).rejects.toThrow(message);
  });

  test('an old manifest is named for its own project, not for a package', async () => {
    const metadata = { project_name: undefined, project_id: createHash('md5').update('shop').digest('hex') };
    const nodes = [model('audit', { unique_id: 'model.tools.audit' }), model('orders')];
    expect((await read(invoke(newProject(), nodes, { metadata }))).pipeline).toBe('shop');
  });

  test('the target, the moment and the version of dbt are no logic, and a variable is', async () => {
    const raw_code =
      "select '{{ invocation_id }}', '{{ run_started_at }}', '{{ var('since') }}' from {{ ref('a') }}, prod.fixed";
    const logic = async (schema: string, day: number, since: string, config: object) => {
      const compiled_code = `select 'invocation-${day}', '2026-03-0${day} 02:00:01.5+00:00', '${since}' from "shop"."${schema}"."a", prod.fixed`;
      const orders = model('orders', { schema, raw_code, compiled_code, config: { materialized: 'table', ...config } });
      const node = (await nodesOf(invoke(newProject(), [orders], { day }))).orders;
      return [node.compiledSql, node.config];
    };
    const expected = (since: string) => [
      `select '<invocation_id>', '<run_started_at>', '${since}' from <schema>."a", prod.fixed`,
      { materialized: 'table' },
    ];
    const newer = { schema: 'dev', tags: ['a'], lookback: 1, begin: null, contract: { enforced: false } };
    expect(await logic('prod', 1, '2020-01-01', {})).toEqual(expected('2020-01-01'));
    expect(await logic('dev', 5, '2021-01-01', newer)).toEqual(expected('2021-01-01'));
  });

  test.each([
    ['a filter', '{% if is_incremental() %} where day > (select max(day) from {{ this }}) {% endif %}', ''],
    ['two branches', 'where {%- if is_incremental() %} day > {{ last() }} {% else %} true {% endif -%}', 'where true'],
    ['a variable', '{% set more = is_incremental() %} where true {% if more %} and day > 1 {% endif %}', 'where true'],
    ['a macro', '{{ only_new() }}', ''],
  ])('a full build is no change from an incremental one with %s, and a changed macro is', async (_, jinja, full) => {
    const raw_code = `with new as (select {{ cents('price') }} as price from {{ ref('a') }} ${jinja}) select * from new`;
    const depends_on = { macros: ['macro.shop.only_new'] };
    const macros = { 'macro.shop.only_new': { macro_sql: '{% if is_incremental() %} where day > 1 {% endif %}' } };
    const compiled = async (price: string, filter: string) => {
      const compiled_code = `with new as (select ${price} as price from "shop"."main"."a" ${filter}) select * from new`;
      const folder = invoke(newProject(), [model('orders', { raw_code, compiled_code, depends_on })], { macros });
      return (await nodesOf(folder)).orders.compiledSql;
    };
    const filter = full === '' ? 'where day > (select max(day) from "shop"."main"."orders")' : `${full} and day > 1`;
    expect(await compiled('price / 100', filter)).toBe(await compiled('price / 100', full));
    expect(await compiled('price', filter)).not.toBe(await compiled('price / 100', full));
  });

  test('a failed model gives its reason, and the summary what was left undone', async () => {
    const nodes = [model('orders'), model('revenue', {}, ['model.shop.orders']), model('other')];
    const message = 'Runtime Error in model orders (models/orders.sql)\n  Binder Error: no column "price"\n  LINE 5';
    const results = [{ unique_id: 'model.shop.orders', status: 'error', message }];
    expect((await check(tempFolder(), invoke(newProject(), nodes, { results }))).summary).toBe(
      'The cause is orders, which failed: Binder Error: no column "price". Below it, revenue did not run.',
    );
  });

  test('a failed unit test counts no rows, and the summary says what it kept from being built', async () => {
    const nodes = [
      model('raw'),
      model('orders', {}, ['model.shop.raw']),
      model('revenue', {}, ['model.shop.orders']),
      resource('unit_test', 'sums', {}, ['model.shop.orders']),
    ];
    const failed = { unique_id: 'unit_test.shop.sums', status: 'fail', failures: 1 };
    const summaryOf = async (which: string, results: object[]) =>
      (await check(tempFolder(), invoke(newProject(), nodes, { args: { which }, results }))).summary;
    expect(await summaryOf('build', [{ unique_id: 'model.shop.raw', status: 'success' }, failed])).toBe(
      'The cause is orders: the test sums failed. orders was not built. Below it, revenue did not run.',
    );
    expect(await summaryOf('test', [failed])).toBe('The cause is orders: the test sums failed.');
  });

  test('a model reads the inputs of a view that the run did not select', async () => {
    const view = model('staged', { config: { materialized: 'view' } }, ['model.shop.raw']);
    const nodes = [model('raw'), view, model('orders', {}, ['model.shop.staged'])];
    const results = [{ unique_id: 'model.shop.orders', status: 'success' }];
    const inputs = async (options: object) => (await nodesOf(invoke(newProject(), nodes, options))).orders.dependsOn;
    expect(await inputs({ results })).toEqual(['model.shop.staged', 'model.shop.raw']);
    expect(await inputs({})).toEqual(['model.shop.staged']);
  });

  test('keys and owners', async () => {
    const nodes = [
      model('listed', { config: { unique_key: 'a, b', meta: { owner: ['ann', 'bo'] } }, primary_key: ['c'] }),
      model('computed', { config: { unique_key: "a || '-' || b" }, primary_key: ['c'] }),
      resource('snapshot', 'versions', { config: { unique_key: 'id' } }),
    ];
    expect(await nodesOf(invoke(newProject(), nodes))).toMatchObject({
      listed: { key: ['a', 'b'], owner: 'ann, bo' },
      computed: { key: ['c'] },
      versions: { key: ['dbt_scd_id'] },
    });
  });

  test.each(['build', 'test'])('a test that fails in dbt %s is a finding on the node that it tests', async (which) => {
    const test_metadata = { kwargs: { model: "{{ get_where_subquery(ref('orders')) }}" } };
    const nodes = [
      model('orders'),
      model('customers'),
      resource('test', 'known_customer', { column_name: 'customer_id', test_metadata }, [
        'model.shop.customers',
        'model.shop.orders',
      ]),
      resource('test', 'has_name', { column_name: 'name', attached_node: 'model.shop.customers' }),
    ];
    const results = [
      ...(which === 'build' ? nodes.slice(0, 2) : []).map(({ unique_id }) => ({ unique_id, status: 'success' })),
      { unique_id: 'test.shop.known_customer', status: 'fail', failures: 3 },
      { unique_id: 'test.shop.has_name', status: 'warn', failures: 1 },
    ];
    const report = await check(tempFolder(), invoke(newProject(), nodes, { args: { which }, results }));
    expect(findingsOf(report).toSorted()).toEqual([
      'fail model.shop.orders testFailed',
      'warn model.shop.customers testFailed',
    ]);
    expect(report.findings.find(({ severity }) => severity === 'fail')).toMatchObject({
      column: 'customer_id',
      message: expect.stringContaining('known_customer (3 rows)'),
    });
  });
});

describe('dbt-duckdb', () => {
  const source = (name: string, external_location?: string) =>
    resource('source', name, { meta: { external_location } });
  const files = { 'shop.duckdb': '', 'data/raw.csv': 'id\n1\n', 'export.parquet': '' };

  test('tables are given only where they can be read', async () => {
    const folder = newProject(files);
    const sources = [source('raw', 'data/{name}.csv'), source('call', "read_csv('data/raw.csv')"), source('loaded')];
    const nodes = [
      ...sources,
      model(
        'orders',
        { alias: 'all.orders' },
        sources.map(({ unique_id }) => unique_id),
      ),
      model('export', { config: { materialized: 'external' } }),
      model('inlined', { config: { materialized: 'ephemeral' } }),
      model('overFile', { config: { materialized: 'view' } }, ['source.shop.raw']),
      model('elsewhere', { database: 'other' }),
    ];
    const { nodes: described } = await read(invoke(folder, nodes));
    expect(described.map(({ table }) => table?.replace(folder, ''))).toEqual([
      '/data/raw.csv',
      undefined,
      '/shop.duckdb#main.loaded',
      '/shop.duckdb#main."all.orders"',
      '/export.parquet',
      undefined,
      undefined,
      undefined,
    ]);
    expect(described.slice(0, 3).map(({ status }) => status)).toEqual(['success', 'skipped', 'success']);
    expect((await nodesOf(invoke(folder, nodes, { args: { which: 'compile' } }))).raw.status).toBe('skipped');
  });

  test('a view that only dbt can query is warned of unless a model reads it', async () => {
    const view = (name: string) => model(name, { config: { materialized: 'view' } }, ['source.shop.raw']);
    const nodes = [
      source('raw', 'data/raw.csv'),
      view('staged'),
      view('last'),
      model('orders', {}, ['model.shop.staged']),
    ];
    const { staged, last } = await nodesOf(invoke(newProject(files), nodes));
    expect([staged.relation, last.relation]).toEqual([undefined, 'shop.main.last']);
  });

  test('the target that ran is read, with its variables', async () => {
    const outputs = { ci: { type: 'duckdb', path: "{{ env_var('DRIFTLINE_TEST_UNSET', 'ci') }}/shop.duckdb" } };
    const folder = newProject({
      'ci/shop.duckdb': '',
      'profiles.yml': stringify({ shop: { target: 'dev', outputs } }),
    });
    const { orders } = await nodesOf(invoke(folder, [model('orders')], { args: { target: 'ci' } }));
    expect(orders.table).toBe(join(folder, 'ci/shop.duckdb#main.orders'));
  });

  test.each([
    ['another project', { 'dbt_project.yml': 'name: other\nprofile: shop' }],
    ['another profile', { 'dbt_project.yml': 'name: shop\nprofile: other' }],
    ['a warehouse', { 'profiles.yml': stringify(PROFILE).replace('type: duckdb', 'type: postgres') }],
  ])('%s gives no table', async (_, changed) => {
    const { orders } = await nodesOf(invoke(newProject({ ...files, ...changed }), [model('orders')]));
    expect([orders.table, orders.relation]).toEqual([undefined, 'shop.main.orders']);
  });

  test('a source that the config maps is snapshotted', async () => {
    const folder = invoke(newProject(), [source('raw'), model('orders', {}, ['source.shop.raw'])]);
    const locations = [{ match: 'shop.main.*', table: 'lake/*' }];
    expect((await nodesOf(folder)).raw.status).toBe('skipped');
    expect((await nodesOf(folder, { locations })).raw.status).toBe('success');
  });

  test.each(['table', 'ephemeral'])('a changed %s model is named as the source', async (materialized) => {
    const rows = Array.from({ length: 200 }, (_, id) => `${id},${id % 50}\n`);
    const folder = newProject({ 'raw.csv': `id,price\n${rows.join('')}` });
    const store = tempFolder();
    async function build(day: number, filter: string) {
      const query = `select * from '${join(folder, 'raw.csv')}' ${filter}`;
      await writeDuckdb(
        join(folder, 'shop.duckdb'),
        `create or replace table orders as ${query}; create or replace table report as from orders`,
      );
      const extra_ctes = materialized === 'ephemeral' ? [{ sql: ` orders as (${query})` }] : [];
      const compiled_code = `${extra_ctes.map(({ sql }) => `with${sql}`).join('')} select * from orders`;
      const nodes = [
        source('raw', 'raw.csv'),
        model('orders', { raw_code: query, config: { materialized } }, ['source.shop.raw']),
        model('report', { compiled_code, extra_ctes, primary_key: ['id'] }, ['model.shop.orders']),
      ];
      const built = nodes.slice(materialized === 'ephemeral' ? 2 : 1);
      const results = built.map(({ unique_id }) => ({ unique_id, status: 'success' }));
      return check(store, invoke(folder, nodes, { day, results }));
    }
    expect(await build(1, '')).toMatchObject({ status: 'ok' });
    const { status, sources, impacted } = await build(2, 'where id < 20');
    expect({ status, sources, impacted }).toEqual({
      status: 'fail',
      sources: ['model.shop.orders'],
      impacted: ['model.shop.report'],
    });
  });
});
