import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runReport, runTask, takeRun } from '#pipeline';
import { diffReport } from '#datasets';
import { diffTables } from '#diff';
import { profileNode } from '#profile';
import { Engine } from '#engine';
import { nodesOf, Outbox } from '#history';
import { Run, TOPICS } from '#model';
import { SparkSession } from '../../libs/engines/src/spark/client/session.js';
import { openTable, pinTable } from '#sources';
import { driftline } from '../support/cli.js';
import { writeDeltaVersions } from '../support/delta-versions.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { findingsOf, newProject, orders } from '../support/project.js';
import { sparkCluster } from '../support/spark-cluster.js';
import { sparkRelay, sparkToken } from '../support/spark-relay.js';

const url = process.env.TEST_SPARK_URL!;

async function twoTables() {
  const folder = tempFolder();
  const left = await writeParquet(join(folder, 'left.parquet'), 'select i as id, i as v from range(1000) t(i)');
  const changed = 'select i as id, i + (i % 100 = 50)::int as v from range(3, 1005) t(i)';
  return { folder, left, right: await writeParquet(join(folder, 'right.parquet'), changed) };
}
const COUNTS = { added: 5, removed: 3, changed: 10 };

test('without an address, the engine spark is an error, and DuckDB does not step in', async () => {
  delete process.env.DRIFTLINE_SPARK_URL;
  const { left, right } = await twoTables();
  expect((await diffTables(left, right, { engine: 'spark' })).error?.code).toBe('spark_not_configured');
});

describeIf(url, 'Spark', 'the engine spark', () => {
  beforeEach(() => void (process.env.DRIFTLINE_SPARK_URL = url));

  async function profiles(query: string, node: object) {
    const file = await writeParquet(join(tempFolder(), 't.parquet'), query);
    return Engine.with({}, async (engine) => {
      const table = await openTable(engine, await pinTable(engine, file));
      const spark = await profileNode(engine, table, { ...node, engine: 'spark' });
      return { spark, duckdb: await profileNode(engine, table, node) };
    });
  }

  test("a large table's profile is DuckDB's, but for what both estimate", async () => {
    const { spark, duckdb } = await profiles(
      `select i as id, i % 700 as few, 'c' || i % 7 as kind, i % 50 as hidden, i // 2 as counted from range(150000) t(i)`,
      { key: ['few', 'kind'], mask: ['hidden'], columns: { counted: { rules: { distinctCount: { warn: 0.1 } } } } },
    );
    const exact = ({ columns, ...rest }: any) => ({
      ...rest,
      columns: columns.map((column: any) =>
        column.distinct <= 1000
          ? column
          : {
              ...column,
              distinct: column.distinctIsExact && column.distinct,
              numeric: { ...column.numeric, quantiles: [] },
            },
      ),
    });
    expect(exact(spark)).toEqual(exact(duckdb));
    const { distinct, numeric } = spark.columns[0]!;
    expect(Math.abs(distinct / 150_000 - 1)).toBeLessThan(0.15);
    expect(Math.max(...numeric!.quantiles.map((at, index) => Math.abs(at - (index + 1) * 7500)))).toBeLessThan(30);
  });

  test('an empty table has a profile, which names a measure that Spark does not compute', async () => {
    const node = {
      key: ['id'],
      exclude: ['uid'],
      by: ['id'],
      measures: { total: { sql: 'sum(id)' }, middle: { sql: 'median(id)' } },
    };
    const { spark, duckdb } = await profiles('select 1 as id, uuid() as uid limit 0', node);
    expect(spark).toMatchObject({
      rows: 0,
      repeatedKeys: 0,
      columns: [duckdb.columns[0]],
      segments: duckdb.segments,
      measures: { total: { value: null } },
    });
    expect(spark.unmeasured!.map(({ setting, code }) => `${setting} ${code}`)).toEqual([
      'measures.middle unsupported_on_spark',
    ]);
  });

  test('check compares the snapshots of a Parquet node, against a baseline that DuckDB took', async () => {
    const config = (engine: string) => ({ pipelines: { shop: { nodes: { orders: { key: 'id', engine } } } } });
    const shop = await newProject('', config('duckdb'));
    await shop.run({ orders: orders(1000) });
    shop.configure(config('spark'));
    const report = await shop.run({ orders: orders(400) });
    expect(findingsOf(report)).toEqual(['fail orders rowCount']);
    expect(report.nodes[0]!.table).toMatchObject({
      rows: { removed: 600, changed: 0 },
      warnings: [],
    });

    process.env.DRIFTLINE_SPARK_URL = url.replace(sparkToken, 'wrong-token');
    const refused = await shop.run({ orders: orders(1000) });
    expect(refused.nodes[0]!.table!.error!.code).toBe('spark_unauthorized');
    const stored = readdirSync(join(shop.folder, '.driftline'), { withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    const history = stored.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1')).join();
    expect(history).toContain('spark_unauthorized');
    expect(history + JSON.stringify([report, refused])).not.toMatch(new RegExp(`wrong-token|${sparkToken}`));
  });

  test('a worker compares Delta versions, and tries again when Spark is away', async () => {
    const config = (engine: string) => ({ pipelines: { shop: { nodes: { orders: { key: 'id', engine } } } } });
    const shop = await newProject('', config('duckdb'));
    const rows = (count: number) => `select i as id, i % 10 as v from range(${count}) t(i)`;
    await writeDeltaVersions(join(shop.folder, 'orders'), [[rows(1000)], [rows(400)], [rows(7)]]);
    // Spark insists on these two fields of the protocol.
    const first = join(shop.folder, 'orders/_delta_log', `${'0'.repeat(20)}.json`);
    const required = '"format":{"provider":"parquet","options":{}},"configuration":{},';
    writeFileSync(first, readFileSync(first, 'utf8').replace('"metaData":{', `$&${required}`));
    await shop.run({ orders: { table: 'orders', version: 0 } });
    shop.configure(config('spark'));
    const context = await shop.context();
    const nodes = [{ name: 'orders', table: 'orders', version: 1 }];
    await takeRun(context, Run.parse({ pipeline: 'shop', id: '2', startedAt: '2026-01-02T00:00:00Z', nodes }));
    const taskOn = async (topic: any) =>
      JSON.parse((await shop.history.read((db) => db.findOneByOrFail(Outbox, { topic }))).body);

    const relay = await sparkRelay();
    relay.drops = () => true;
    process.env.DRIFTLINE_SPARK_URL = relay.url;
    await expect(runTask(context, await taskOn(TOPICS.snapshots))).rejects.toMatchObject({ code: 'spark_unavailable' });
    relay.drops = () => false;
    await runTask(context, await taskOn(TOPICS.snapshots));
    const run = await shop.find(2);
    const [node] = await shop.history.read((db) => nodesOf(db, run));
    expect(node).toMatchObject({ error: null, stage: 'compare' });
    await runTask(context, await taskOn(TOPICS.diffs));
    relay.close();
    const report = await runReport(shop.history, await shop.find(2));
    expect(findingsOf(report)).toEqual(['fail orders rowCount']);
    expect(report.nodes[0]!.table).toMatchObject({
      rows: { removed: 600, changed: 0 },
      warnings: [],
    });
  });

  async function relayWithTls(folder: string, altName: string) {
    const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
    const request = `req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=${altName}`;
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
    return { cert, relay: await sparkRelay({ key: readFileSync(key), cert: readFileSync(cert) }) };
  }

  test('diff --engine spark goes through TLS with a token, and trusts no unknown certificate', async () => {
    const { folder, left, right } = await twoTables();
    const { relay, cert } = await relayWithTls(folder, 'IP:127.0.0.1');
    const output = join(folder, 'out');
    const args = ['diff', left, right, '--key', 'id', '--engine', 'spark', '--json', '--loglevel', 'debug'];
    // Where gRPC's own variable is set, it replaces Node's authorities.
    const env = { DRIFTLINE_SPARK_URL: relay.url, GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: undefined };
    const [trusting, wary] = await Promise.all([
      driftline([...args, '-o', output], { env: { ...env, NODE_EXTRA_CA_CERTS: cert } }),
      driftline(args, { env }),
    ]);
    relay.close();
    expect(trusting.json.tables[0].error).toBeNull();
    expect(trusting).toMatchObject({ exit: 1, json: { totals: COUNTS } });
    expect(trusting.json.tables[0].output).toBeUndefined();
    expect(trusting.json.tables[0].warnings.at(-1).code).toBe('rows_not_written');
    expect(existsSync(join(output, 'report.json'))).toBe(true);
    expect(wary.exit).toBe(2);
    expect(wary.json.tables[0].error).toMatchObject({
      code: 'spark_unavailable',
      message: expect.stringContaining('certificate'),
    });
    expect(trusting.stdout + trusting.stderr + wary.stdout + wary.stderr).not.toContain(sparkToken);
  });

  test.each(['IP:127.0.0.2', 'DNS:spark.invalid'])('a trusted certificate for %s is refused', async (other) => {
    const { folder, left, right } = await twoTables();
    const { relay, cert } = await relayWithTls(folder, other);
    const env = {
      DRIFTLINE_SPARK_URL: relay.url,
      GRPC_DEFAULT_SSL_ROOTS_FILE_PATH: undefined,
      NODE_EXTRA_CA_CERTS: cert,
    };
    const { json } = await driftline(['diff', left, right, '--engine', 'spark', '--json'], { env });
    relay.close();
    expect(json.tables[0].error).toMatchObject({
      code: 'spark_unavailable',
      message: expect.stringContaining('altnames'),
    });
  });

  test('the rules are refused together with a filter', async () => {
    const { left, right } = await twoTables();
    const { tables } = await diffReport(left, right, { engine: 'spark', rules: true, where: 'id > 5' });
    expect(tables[0]!.error).toMatchObject({
      code: 'unsupported_on_spark',
      message: expect.stringContaining('"where"'),
    });
  });

  describe('on a standalone cluster', () => {
    let cluster: ReturnType<typeof sparkCluster>;
    beforeAll(() => (cluster = sparkCluster(tempFolder())).start());
    afterAll(() => cluster.stop());

    test('two executors share a diff', async () => {
      const { left, right } = await twoTables();
      process.env.DRIFTLINE_SPARK_URL = `sc://127.0.0.1:${cluster.port}`;
      const diff = await diffTables(left, right, { engine: 'spark', key: ['id'] });
      expect(diff).toMatchObject({ error: null, rows: COUNTS });
      expect(cluster.executorsAtWork()).toEqual([true, true]);
    });

    test('work whose server is replaced begins again, in a session with the settings', async () => {
      const relay = await sparkRelay();
      const testServer = relay.sparkPort;
      relay.sparkPort = cluster.port;
      let attempts = 0;
      const found = await SparkSession.with({ url: relay.url }, (session) => {
        attempts += 1;
        relay.sparkPort = testServer;
        relay.cut();
        return session.rows('select current_timezone() as zone');
      });
      relay.close();
      expect({ attempts, found }).toEqual({ attempts: 2, found: [{ zone: 'UTC' }] });
    });
  });
});
