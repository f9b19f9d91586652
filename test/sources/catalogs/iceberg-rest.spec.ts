import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { readRuns } from '#ingest';
import { checkDescribedRun } from '#pipeline';
import { diffReport, matchTables } from '#datasets';
import type { CatalogConfig } from '#model';
import { problemIn, startApi } from '../../support/api.js';
import { driftline } from '../../support/cli.js';
import { tempFolder } from '../../support/folders.js';
import { describeIf } from '../../support/needs.js';
import { s3EnvAt, withEnv } from '../../support/object-stores.js';
import { newProject } from '../../support/project.js';
import { GATE, startGate, startRestCatalog } from '../../support/rest-catalog.js';
import { serve, until } from '../../support/server.js';
import { tickOf } from '../../support/ticks.js';
import { bytesUnder, catalogConformance, configOf } from './conformance.js';

const { TEST_ICEBERG_REST_JARS: jars, TEST_PYICEBERG_PYTHON: python, TEST_S3_URL: s3 = '' } = process.env;
const SECRETS = [...Object.values(GATE), 'gate-issued', 'test-secret-key'];
const leaksIn = (kept: unknown) => SECRETS.filter((secret) => JSON.stringify(kept).includes(secret));

describeIf(jars && python && s3, "Iceberg's REST server, pyiceberg and SeaweedFS", 'an Iceberg REST catalog', () => {
  let server: Awaited<ReturnType<typeof startRestCatalog>>;
  let gate: Awaited<ReturnType<typeof startGate>>;
  const lake = (login: object = { token: GATE.token }): CatalogConfig => ({
    type: 'iceberg-rest',
    url: `${gate.url}/api`,
    warehouse: 'main',
    ...login,
  });
  const oauth = (clientSecret = GATE.secret) => lake({ oauth: { clientId: 'driftline', clientSecret } });
  const diff = (left: string, right: string, catalog = lake(), options = {}) =>
    diffReport(left, right, { config: configOf(catalog), ...options });
  /** Keys that may not read the bucket, and an empty cache, so that only the catalog's keys can give rows. */
  const stranger = () => ({
    ...s3EnvAt(s3),
    AWS_ACCESS_KEY_ID: 'stranger',
    AWS_SECRET_ACCESS_KEY: 'stranger-secret-key',
    DRIFTLINE_CACHE_DIR: tempFolder(),
  });

  beforeAll(async () => {
    server = await startRestCatalog();
    gate = await startGate(server.url);
    const bucket = `s3://private/${randomUUID()}`;
    for (const ids of [
      [1, 2, 3],
      [4, 5],
    ]) {
      await server.append(['sales', 'orders'], ids);
      await server.append(['cloud', 'events'], ids, bucket);
    }
    await server.append(['sales', 'customers'], [1]);
    await server.append(['deep', 'eu', 'a.b@c'], [1, 2]);
  }, 300_000);
  afterEach(() => void (gate.vend = (config) => ({ config })));
  afterAll(async () => {
    gate?.close();
    await server?.stop();
  });

  catalogConformance(() => ({
    schema: 'sales',
    allowed: oauth(),
    denied: lake({ token: GATE.denied }),
    expired: lake({ token: GATE.expired }),
    secrets: SECRETS,
  }));

  test('the bare server gives schemas of several levels, and names that need quotes', async () => {
    const bare: CatalogConfig = { type: 'iceberg-rest', url: server.url };
    const { tables } = await diff('lake.deep', 'lake.deep', bare, { dataset: true });
    expect(tables).toMatchObject([{ name: 'eu."a.b@c"', right: { uri: 'lake.deep.eu."a.b@c"', rows: 2 } }]);
    const options = { ...configOf(bare), folder: '.', known: new Set<string>(), limit: 9 };
    const [all] = await matchTables(['lake.**', '!lake.sales.*'], options);
    expect(all!.tables.map(({ name }) => name)).toEqual(['cloud.events', 'deep.eu."a.b@c"']);
  });

  test('a version has every digit of its snapshot id', async () => {
    const answer = await (await fetch(`${server.url}/v1/namespaces/sales/tables/orders`)).text();
    const { tables } = await diff('lake.sales.orders', 'lake.sales.orders');
    expect(tables[0]!.right!.version).toBe(/"current-snapshot-id":(\d+)/.exec(answer)![1]);
  });

  test('a metadata file that was never committed is not the table', async () => {
    await server.append(['other', 'stray'], [1]);
    writeFileSync(join(server.warehouse, `other/stray/metadata/00009-${randomUUID()}.metadata.json`), '{');
    expect((await diff('lake.other.stray', 'lake.other.stray')).status).toBe('identical');
  });

  test('a table in S3 is read with the keys that the catalog hands out, and with new ones once they expire', () =>
    withEnv(stranger(), async () => {
      const own = await diff('lake.cloud.events@-1', 'lake.cloud.events', {
        ...lake(),
        storageCredentials: 'environment',
      });
      expect(own.tables[0]!.error?.code).toBe('access_denied');
      let answers = 0;
      gate.vend = (config) => {
        const old = { ...config, 's3.secret-access-key': 'old', 's3.session-token-expires-at-ms': '1' };
        return {
          config: old,
          'storage-credentials': [{ prefix: 's3://private', config: answers++ % 2 ? config : old }],
        };
      };
      const report = await diff('lake.cloud.events@-1', 'lake.cloud.events');
      expect(report.tables).toMatchObject([{ error: null, rows: { removed: 0, added: 2 } }]);
    }));

  test('a schedule finds a new table and a new commit', async () => {
    await server.append(['watched', 'a'], [1]);
    const pipelines = { shop: { tables: ['lake.watched.*'], schedule: '* * * * *', settle: '0s' } };
    const project = await newProject('', { catalogs: { lake: lake() }, pipelines });
    const tick = async () => {
      await tickOf(await project.context());
      return (await project.find('latest')).id;
    };
    const first = await tick();
    expect(await tick()).toBe(first);
    await server.append(['watched', 'a'], [2]);
    await server.append(['watched', 'b'], [1]);
    const second = await tick();
    expect((await project.compare(first as never, second as never)).nodes).toMatchObject([
      { name: 'a', table: { rows: { added: 1 } } },
      { name: 'b', table: { status: 'rightOnly' } },
    ]);
  });

  test('the API takes names outside its roots, reaches nothing else through them, and follows the config', async () => {
    const api = await startApi({ config: { catalogs: { lake: oauth() } } });
    const compare = (right: string, options = {}) =>
      api.get(
        `/v1/tables/compare?${new URLSearchParams({ left: 'lake.sales.orders@-1', right, wait: '60', ...options }).toString()}`,
      );
    expect((await compare('lake.sales.orders')).json).toMatchObject({ rows: { added: 2 } });
    expect((await compare('lake.sales.orders', { metadataOnly: 'true' })).json).toMatchObject({ right: { rows: 5 } });
    expect(problemIn(await compare(join(server.warehouse, 'sales/customers')))).toBe('403 outside_roots');
    expect(problemIn(await compare('lake."..".config'))).toMatch(/ invalid_reference$/);

    writeFileSync(join(api.folder, 'driftline.yaml'), stringify({ catalogs: { lake: lake({ token: GATE.expired }) } }));
    await api.runtime.liveConfig.reload();
    const refused = await compare('lake.sales.orders');
    expect(refused.json.code).toBe('access_denied');
    expect(leaksIn([refused.text, api.logs, bytesUnder(join(api.folder, '.driftline'))])).toEqual([]);
    await api.close();
  });

  test('a renamed table keeps its past, and one that is made anew is told apart', async () => {
    const project = await newProject('', { catalogs: { lake: lake() } });
    const check = async (name: string) => (await project.run({ t: { table: `lake.other.${name}` } })).nodes[0]!.table;
    const rename = (...names: string[]) => {
      const [source, destination] = names.map((name) => ({ namespace: ['other'], name }));
      return fetch(`${server.url}/v1/tables/rename`, { method: 'POST', body: JSON.stringify({ source, destination }) });
    };
    await server.append(['other', 'old'], [1]);
    await check('old');
    await rename('old', 'new');
    await server.append(['other', 'new'], [2]);
    expect(await check('new')).toMatchObject({ rows: { added: 1 } });
    await rename('new', 'aside');
    await server.append(['other', 'new'], [1, 2]);
    expect((await check('new'))!.warnings.map(({ code }) => code)).toEqual(['table_replaced', 'rows_unavailable']);
  });

  test('environments are schemas, or names with {table} in them', async () => {
    const config = { ...configOf(lake()), environments: { a: 'lake.sales', b: 'lake.sales.{table}' } };
    const { tables } = await diffReport('a', 'b', { config, environments: true });
    expect(tables.map(({ name, status }) => `${name} ${status}`)).toEqual(['customers identical', 'orders identical']);
  });

  test("dbt's models and sources are found by their relations, and a view is no error", async () => {
    const version = { 'version-id': 1, 'timestamp-ms': 1, 'schema-id': 0, summary: {}, 'default-namespace': ['other'] };
    const view = {
      name: 'recent',
      schema: { type: 'struct', fields: [] },
      'view-version': { ...version, representations: [{ type: 'sql', sql: 'select 1', dialect: 'trino' }] },
      properties: {},
    };
    await server.append(['other', 'mart'], [1, 2]);
    await fetch(`${server.url}/v1/namespaces/other/views`, { method: 'POST', body: JSON.stringify(view) });
    const resource = (type: string, schema: string, name: string, inputs: string[] = []) => {
      const id = `${type}.shop.${name}`;
      const relation = `"main"."${schema}"."${name}"`;
      return [id, { unique_id: id, resource_type: type, name, relation_name: relation, depends_on: { nodes: inputs } }];
    };
    const metadata = { dbt_schema_version: 'https://schemas.getdbt.com/dbt/manifest/v12.json', project_name: 'shop' };
    const manifest = {
      metadata,
      sources: Object.fromEntries([resource('source', 'sales', 'orders')]),
      nodes: Object.fromEntries(
        ['mart', 'recent'].map((name) => resource('model', 'other', name, ['source.shop.orders'])),
      ),
    };
    const results = Object.keys(manifest.nodes).map((id) => ({ unique_id: id, status: 'success' }));
    const context = await (await newProject('', { catalogs: { lake: lake() } })).context();
    const folder = tempFolder({
      'manifest.json': JSON.stringify(manifest),
      'run_results.json': JSON.stringify({
        metadata: { dbt_schema_version: 'https://schemas.getdbt.com/dbt/run-results/v6.json' },
        args: { which: 'run' },
        results,
      }),
    });
    const [described] = await readRuns(join(folder, 'manifest.json'), context.config);
    const { nodes } = await checkDescribedRun(context, described!);
    expect(nodes.map(({ table }) => table!.right?.rows ?? table!.warnings[0]?.code)).toEqual([
      5,
      2,
      'table_unreadable',
    ]);
  });

  test("OpenLineage's datasets are found under the catalog's address, and by an engine's name for them", async () => {
    const api = await startApi({ config: { catalogs: { lake: lake() } } });
    const symlinks = { identifiers: [{ namespace: `${gate.url}/api`, name: 'sales.orders', type: 'TABLE' }] };
    await api.post('/api/v1/lineage', {
      eventType: 'COMPLETE',
      eventTime: new Date().toISOString(),
      run: { runId: randomUUID() },
      job: { namespace: 'spark', name: 'shop' },
      inputs: [{ namespace: 'trino://trino.example.com:8443', name: 'main.sales.customers' }],
      outputs: [{ namespace: 'file', name: join(server.warehouse, 'sales/orders'), facets: { symlinks } }],
    });
    const { nodes } = await until(async () => {
      const { json } = await api.get('/v1/pipelines/shop/runs/latest');
      return json.status !== 'pending' && json.nodes && json;
    });
    expect(nodes.map(({ table }: any) => `${table.right.uri} ${table.right.rows}`)).toEqual([
      'lake.sales.customers 1',
      'lake.sales.orders 5',
    ]);
    await api.close();
  });

  test('log, blame and backfill take a name, and a worker that never pinned the table reads it', async () => {
    const config = {
      catalogs: { lake: oauth('${LAKE_SECRET}') },
      pipelines: { shop: { nodes: { events: { table: 'lake.cloud.events', key: 'id', mask: 'price' } } } },
    };
    const cwd = tempFolder({ 'driftline.yaml': stringify(config) });
    const place = () => ({ cwd, env: { ...stranger(), LAKE_SECRET: GATE.secret } });
    const log = await driftline(['log', 'lake.cloud.events', '--json'], place());
    const [newest, oldest] = JSON.parse(log.stdout).items;
    expect(oldest.version).toMatch(/^\d+$/);
    const blame = await driftline(['blame', 'lake.cloud.events', '--where', 'id = 4', '--json'], place());
    expect(JSON.parse(blame.stdout).table).toBe('lake.cloud.events');
    expect(blame.stdout).toContain(newest.version);
    const backfill = await driftline(['backfill', 'shop', '--json'], place());
    expect(JSON.parse(backfill.stdout)).toMatchObject({ runs: { length: 2 }, leftOut: [] });

    const api = await startApi({ folder: cwd, working: false });
    const run = { pipeline: 'shop', id: 'late', nodes: [{ name: 'events', table: 'lake.cloud.events@-1' }] };
    expect((await withEnv(place().env, () => api.post('/v1/runs', run))).status).toBe(202);
    await api.close();
    const worker = await serve(place());
    const { json } = await worker.call('/v1/pipelines/shop/runs/late?wait=60');
    expect(json.nodes).toMatchObject([{ table: { error: null, rows: { removed: 2 } } }]);
    await worker.stop();
    expect(leaksIn([log, blame, backfill, json, worker.logs, bytesUnder(join(cwd, '.driftline'))])).toEqual([]);
  });

  test('a folder with the name of a table is refused until the name says which is meant', async () => {
    const project = await newProject('', { catalogs: { lake: lake() } });
    mkdirSync(join(project.folder, 'lake.sales.orders'));
    writeFileSync(join(project.folder, 'lake.sales.orders/part-0.csv'), 'id\n1\n');
    writeFileSync(join(project.folder, 'lake.sales.csv'), 'id\n1\n2\n');
    const tables = ['lake.sales.orders', './lake.sales.orders', '"lake".sales.orders', 'lake.sales.csv', 'pond.a.b'];
    const { nodes } = await project.run(Object.fromEntries(tables.map((table, at) => [`n${at}`, { table }])));
    expect(nodes.map(({ table }) => table!.error?.message ?? table!.right!.rows)).toEqual([
      expect.stringContaining('is both a path and a name in the catalog "lake"'),
      1,
      5,
      2,
      expect.stringContaining('If "pond" is a catalog, add it under "catalogs" in the config, which has lake.'),
    ]);
  });
});
